import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import workspace.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("workspace", "0001_initial"),
        ("workspace", "__first__"),
    ]

    operations = [
        migrations.CreateModel(
            name="Runtime",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("tool", models.CharField(max_length=100)),
                ("label", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("acp", "Coding tool"),
                            ("command", "Command"),
                            ("model_api", "Model API"),
                            ("built_in", "Built in"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("ready", "Ready"),
                            ("needs_adapter", "Needs its adapter"),
                            ("installing", "Installing"),
                            ("broken", "Broken"),
                            ("missing", "No longer offered"),
                        ],
                        default="ready",
                        max_length=15,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("confinement", models.TextField(blank=True)),
                ("is_sandboxed", models.BooleanField(default=False)),
                ("quota_resets_at", models.DateTimeField(null=True)),
                ("model_choices", models.JSONField(default=list)),
                ("effort_choices", models.JSONField(default=list)),
                ("tier_choices", models.JSONField(default=list)),
                ("shared", models.BooleanField(default=False)),
                ("is_default", models.BooleanField(default=False)),
            ],
            options={
                "permissions": [("use_runtime", "Can put agents on it")],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="ToolSettings",
            fields=[
                (
                    "workspace",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="workspace.workspace",
                    ),
                ),
                ("sealed_secrets", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "actor",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="agent",
                        serialize=False,
                        to="workspace.actor",
                    ),
                ),
                ("is_built_in", models.BooleanField(default=False)),
                ("is_helper", models.BooleanField(default=False)),
                ("max_concurrent_runs", models.PositiveIntegerField(default=3)),
                ("awaits_default_runtime", models.BooleanField(default=False)),
                ("listed_tools", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("archived_at", models.DateTimeField(null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="agents", to="workspace.member"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
                    ),
                ),
            ],
            options={
                "permissions": [("run_agent", "Can run agent")],
                "default_permissions": ("view", "change"),
            },
        ),
        migrations.CreateModel(
            name="AgentVersion",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                ("stored_config", workspace.models.base.OrderedJSONField()),
                ("changed", models.JSONField(default=list)),
                ("was_accepted", models.BooleanField(default=False)),
                ("sealed_secrets", models.TextField(blank=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="agents.agent"
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("agent", "number"), name="one_version_per_number")],
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="accepted",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="agents.agentversion"
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="latest",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="agents.agentversion"
            ),
        ),
        migrations.CreateModel(
            name="Daemon",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=100)),
                ("machine_digest", models.CharField(max_length=64)),
                ("token_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("is_local", models.BooleanField(default=False)),
                ("protocol", models.PositiveIntegerField(null=True)),
                ("max_runs", models.PositiveIntegerField(default=20)),
                ("allowed_hosts", models.JSONField(default=list)),
                ("connection", models.CharField(blank=True, max_length=32)),
                ("heard_at", models.DateTimeField(null=True)),
                ("connected_at", models.JSONField(default=list)),
                (
                    "announced",
                    models.CharField(
                        choices=[("online", "Online"), ("unstable", "Unstable"), ("offline", "Offline")],
                        default="offline",
                        max_length=10,
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="daemons", to="workspace.member"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("owner", "machine_digest"), name="one_daemon_per_state_folder")
                ],
            },
        ),
        migrations.CreateModel(
            name="PairingCode",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                ("is_local", models.BooleanField(default=False)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pairing_codes", to="workspace.member"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "runtime",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="provider",
                        serialize=False,
                        to="agents.runtime",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("anthropic", "Anthropic"),
                            ("openai", "OpenAI"),
                            ("openai_compatible", "OpenAI-compatible"),
                        ],
                        max_length=20,
                    ),
                ),
                ("base_url", models.CharField(max_length=510)),
                ("sealed_secrets", models.TextField(blank=True)),
                ("default_model", models.CharField(max_length=200)),
                ("input_price_usd", models.FloatField(null=True)),
                ("output_price_usd", models.FloatField(null=True)),
                ("offers_tools", models.BooleanField(default=True)),
                ("tested_at", models.DateTimeField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("input_price_usd", None), ("output_price_usd", None)),
                            models.Q(("input_price_usd__isnull", False), ("output_price_usd__isnull", False)),
                            _connector="OR",
                        ),
                        name="both_prices_or_neither",
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="runtime",
            name="daemon",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="runtimes", to="agents.daemon"
            ),
        ),
        migrations.AddField(
            model_name="runtime",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="runtime",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="agents", to="agents.runtime"
            ),
        ),
        migrations.CreateModel(
            name="RuntimeGroupPermission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content_object", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="agents.runtime")),
                ("group", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.group")),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RuntimeUserPermission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content_object", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="agents.runtime")),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Skill",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=64)),
                ("description", models.CharField(max_length=1024)),
                ("digest", models.CharField(max_length=64)),
                ("source", models.CharField(blank=True, max_length=2000)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspace.workspace",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace", "name"), name="one_skill_per_name")],
            },
        ),
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("size", models.PositiveIntegerField()),
                ("stored_as", models.CharField(blank=True, max_length=100)),
                ("content", models.BinaryField(default=b"")),
                ("digest", models.CharField(max_length=64)),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspace.workspace",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(
                        condition=models.Q(("size__gt", 131072), ("stored_as", "")),
                        fields=["size"],
                        name="storedfile_to_move",
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("workspace", "digest"), name="one_file_per_digest")],
            },
        ),
        migrations.CreateModel(
            name="Team",
            fields=[
                (
                    "actor",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="team",
                        serialize=False,
                        to="workspace.actor",
                    ),
                ),
                ("description", models.TextField(blank=True)),
                ("stored_rules", workspace.models.base.OrderedJSONField(default=dict)),
                ("scenarios", workspace.models.base.OrderedJSONField(default=list)),
                ("writers", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("archived_at", models.DateTimeField(null=True)),
                (
                    "leader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="agents.agent"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="teams", to="workspace.member"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("role", models.CharField(blank=True, max_length=500)),
                ("position", models.PositiveIntegerField()),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="seats", to="workspace.actor"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="seats", to="agents.team"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "constraints": [models.UniqueConstraint(fields=("team", "actor"), name="one_seat_in_a_team")],
            },
        ),
        migrations.CreateModel(
            name="AgentGroupPermission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content_object", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="agents.agent")),
                ("group", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.group")),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
            ],
            options={
                "abstract": False,
                "unique_together": {("group", "permission", "content_object")},
            },
        ),
        migrations.CreateModel(
            name="AgentUserPermission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content_object", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="agents.agent")),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
                "unique_together": {("user", "permission", "content_object")},
            },
        ),
        migrations.AddConstraint(
            model_name="runtime",
            constraint=models.UniqueConstraint(fields=("daemon", "tool"), name="one_runtime_per_tool"),
        ),
        migrations.AddConstraint(
            model_name="runtime",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_default", True)), fields=("workspace",), name="one_default_runtime"
            ),
        ),
        migrations.AlterUniqueTogether(
            name="runtimegrouppermission",
            unique_together={("group", "permission", "content_object")},
        ),
        migrations.AlterUniqueTogether(
            name="runtimeuserpermission",
            unique_together={("user", "permission", "content_object")},
        ),
    ]
