import uuid

import django.utils.timezone
from django.db import migrations, models

import workspace.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Approval",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("tool", "Tool"), ("call", "Call"), ("push", "Push")], default="tool", max_length=4
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                ("call", models.JSONField()),
                ("allowed", models.BooleanField(null=True)),
                ("decided_at", models.DateTimeField(null=True)),
                ("closed", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Automation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=80)),
                ("work", models.CharField(choices=[("run", "Run"), ("issue", "Issue")], default="run", max_length=8)),
                ("prompt", models.TextField(blank=True)),
                ("input", workspace.models.base.OrderedJSONField(null=True)),
                (
                    "trigger",
                    models.CharField(
                        choices=[
                            ("schedule", "On a schedule"),
                            ("webhook", "On a webhook"),
                            ("event", "On a tracker event"),
                            ("manual", "By hand"),
                        ],
                        max_length=8,
                    ),
                ),
                ("cron", models.TextField(null=True)),
                ("timezone", models.TextField(default="UTC")),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("issue_created", "An issue is created"),
                            ("status_changed", "An issue's status changes"),
                            ("label_added", "A label is added"),
                            ("assignee_changed", "An issue's assignee changes"),
                            ("comment_posted", "A comment is posted"),
                        ],
                        max_length=20,
                        null=True,
                    ),
                ),
                (
                    "filter_status",
                    models.CharField(
                        choices=[
                            ("backlog", "Backlog"),
                            ("todo", "Todo"),
                            ("in_progress", "In progress"),
                            ("in_review", "In review"),
                            ("blocked", "Blocked"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=12,
                        null=True,
                    ),
                ),
                ("max_runs_per_hour", models.PositiveIntegerField(default=20)),
                ("sealed_secrets", models.TextField(blank=True)),
                ("next_run_at", models.DateTimeField(db_index=True, null=True)),
                ("paused", models.BooleanField(default=False)),
                ("paused_reason", models.TextField(blank=True)),
                ("failures", models.PositiveIntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("tick", models.PositiveIntegerField(default=0)),
                ("name", models.CharField(max_length=255)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("loading", "Starting"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("stored_plan", workspace.models.base.OrderedJSONField(default=dict)),
                ("stored_check", workspace.models.base.OrderedJSONField(default=dict)),
                ("titles", models.JSONField(default=list)),
                ("output_fields", models.JSONField(default=list)),
                ("cap_eur", models.FloatField(null=True)),
                ("row_limit_eur", models.FloatField(null=True)),
                ("spent_eur", models.FloatField(default=0)),
                ("reserved_eur", models.FloatField(default=0)),
                ("unpriced", models.PositiveIntegerField(default=0)),
                ("counts", models.JSONField(default=dict)),
                ("changed", models.PositiveIntegerField(default=0)),
                ("failures_in_a_row", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("resumed_at", models.DateTimeField(null=True)),
                ("ended_since", models.PositiveIntegerField(default=0)),
                ("announced_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("unannounced", models.JSONField(default=list)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="BatchRow",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                ("cells", models.JSONField(default=list)),
                ("input", workspace.models.base.OrderedJSONField(default=dict)),
                ("stored_changes", workspace.models.base.OrderedJSONField(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Not run"),
                            ("skipped", "Skipped"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("in_review", "In review"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="pending",
                        max_length=12,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("spent_eur", models.FloatField(default=0)),
                ("earlier_eur", models.FloatField(default=0)),
                ("has_changed", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "trigger",
                    models.CharField(
                        choices=[
                            ("assignment", "Assignment"),
                            ("mention", "Mention"),
                            ("reply", "Reply"),
                            ("comment", "Comment"),
                            ("chat", "Chat"),
                            ("retry", "Retry"),
                            ("triage", "Triage"),
                            ("direct", "Run page or API"),
                            ("build", "Making an agent"),
                            ("test", "Test bench"),
                            ("batch", "Batch"),
                            ("automation", "Automation"),
                        ],
                        max_length=12,
                    ),
                ),
                ("hop", models.PositiveIntegerField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("in_review", "In review"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="queued",
                        max_length=12,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("input", workspace.models.base.OrderedJSONField(null=True)),
                ("is_trial", models.BooleanField(default=False)),
                ("overlay", workspace.models.base.OrderedJSONField(default=dict)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("prompt", models.TextField(blank=True)),
                ("resume_prompt", models.TextField(blank=True)),
                ("untrusted", models.BooleanField(default=False)),
                ("token_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("lease_expires_at", models.DateTimeField(null=True)),
                ("has_checkout", models.BooleanField(default=False)),
                ("cap_eur", models.FloatField(null=True)),
                ("allowance_usd", models.FloatField(default=0)),
                ("used_token", models.BooleanField(default=False)),
                ("wants_push", models.BooleanField(default=False)),
                ("parked_at", models.DateTimeField(null=True)),
                ("resume_at", models.DateTimeField(null=True)),
                ("quota_waits", models.PositiveIntegerField(default=0)),
                ("on_fallback", models.BooleanField(default=False)),
                ("briefed_at", models.DateTimeField(null=True)),
                ("earlier_prompts", models.JSONField(default=list)),
                ("output_faults", models.JSONField(default=list)),
                ("missed_answer", models.TextField(blank=True)),
                ("carried", models.JSONField(default=dict)),
                ("last_seq", models.PositiveIntegerField(default=0)),
                ("step", models.CharField(blank=True, max_length=200)),
                ("session", models.CharField(blank=True, max_length=200)),
                ("resumed", models.BooleanField(default=False)),
                ("output", models.TextField(blank=True)),
                ("output_is_json", models.BooleanField(default=False)),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cost_usd", models.FloatField(null=True)),
                ("cost_eur", models.FloatField(null=True)),
                ("billed_usd", models.FloatField(default=0)),
                ("limit", models.CharField(blank=True, max_length=6)),
                ("warning", models.TextField(blank=True)),
                ("blocked", models.JSONField(default=list)),
                ("claimed_at", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="BenchTest",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("stored_cases", workspace.models.base.OrderedJSONField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Branch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=100)),
                ("folder", models.CharField(max_length=70)),
                ("pushed", models.CharField(blank=True, max_length=40)),
            ],
        ),
        migrations.CreateModel(
            name="Build",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("way", models.CharField(choices=[("builder", "Builder"), ("procedure", "Procedure")], max_length=10)),
                ("text", models.TextField()),
                ("earlier_answers", models.JSONField(default=list)),
                ("is_open", models.BooleanField(default=True)),
                ("problem", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Campaign",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=200)),
                ("cron", models.CharField(max_length=200)),
                ("timezone", models.CharField(max_length=64)),
                ("next_tick_at", models.DateTimeField(db_index=True, null=True)),
                ("reason", models.TextField(blank=True)),
                ("budget_eur", models.FloatField(null=True)),
                ("row_limit_eur", models.FloatField(null=True)),
                ("per_hour", models.PositiveIntegerField(null=True)),
                ("watched", models.JSONField(default=list)),
                ("titles", models.JSONField(default=list)),
                ("places", models.JSONField(default=dict)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="CaseSet",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("stored_cases", workspace.models.base.OrderedJSONField()),
                ("name", models.CharField(max_length=80)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Chain",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("run_count", models.PositiveIntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ChainStop",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("reason", models.TextField()),
                ("held", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("messages", models.TextField()),
                ("is_acting", models.BooleanField(default=False)),
                ("cuts", models.PositiveIntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Firing",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("schedule", "On a schedule"),
                            ("webhook", "On a webhook"),
                            ("event", "On a tracker event"),
                            ("manual", "By hand"),
                        ],
                        max_length=8,
                    ),
                ),
                ("summary", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("held", "Held"),
                            ("started", "Started"),
                            ("ended", "Ended"),
                            ("skipped", "Skipped"),
                            ("refused", "Refused"),
                        ],
                        db_index=True,
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("times", models.PositiveIntegerField(default=1)),
                ("delivery", models.CharField(blank=True, max_length=64)),
                ("hop", models.PositiveIntegerField(default=0)),
                ("started_at", models.DateTimeField(null=True)),
                ("body", models.TextField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="LineComment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("only_this_run", models.BooleanField()),
                ("path", models.TextField()),
                ("side", models.CharField(max_length=3)),
                ("line", models.PositiveIntegerField()),
                ("quote", models.TextField(blank=True)),
                ("body", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("of", models.CharField(max_length=6)),
                ("number", models.PositiveIntegerField()),
                ("content", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Push",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("address", models.CharField(max_length=1000)),
                ("ended_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("text", models.TextField()),
                ("answered_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Refusal",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "code",
                    models.CharField(
                        choices=[
                            ("unknown_name", "Unknown Name"),
                            ("ambiguous_name", "Ambiguous Name"),
                            ("no_access", "No Access"),
                            ("archived", "Archived"),
                            ("self", "Self"),
                            ("chain_limit", "Chain Limit"),
                            ("budget", "Budget"),
                            ("tool_not_ready", "Tool Not Ready"),
                        ],
                        max_length=20,
                    ),
                ),
                ("reason", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Request",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("assignment", "Assignment"),
                            ("mention", "Mention"),
                            ("reply", "Reply"),
                            ("comment", "Comment"),
                            ("chat", "Chat"),
                            ("retry", "Retry"),
                            ("triage", "Triage"),
                            ("direct", "Run page or API"),
                            ("build", "Making an agent"),
                            ("test", "Test bench"),
                            ("batch", "Batch"),
                            ("automation", "Automation"),
                        ],
                        max_length=12,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("writers", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("head", models.CharField(max_length=40)),
                ("base", models.CharField(max_length=40)),
                ("change", models.JSONField()),
                ("total", models.JSONField()),
                ("conflicts", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RunEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.PositiveIntegerField()),
                ("kind", models.CharField(max_length=24)),
                ("data", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Spending",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("eur", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Target",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                ("cells", models.JSONField(default=list)),
                ("input", workspace.models.base.OrderedJSONField(default=dict)),
                ("stored_changes", workspace.models.base.OrderedJSONField(default=list)),
                ("output", workspace.models.base.OrderedJSONField(default=dict)),
                ("checked_at", models.DateTimeField(null=True)),
                ("checked_in", models.PositiveIntegerField(default=0)),
                ("changed_at", models.DateTimeField(null=True)),
                ("failure", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="ToolUse",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("tool", models.CharField(max_length=261)),
                ("arguments", models.JSONField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("refused", "Refused"),
                            ("held", "Held for approval"),
                            ("sent", "Sent, with no reply"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("rule", models.CharField(max_length=200)),
                ("result", models.TextField(blank=True)),
                ("links", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="TrackerEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("issue_created", "An issue is created"),
                            ("status_changed", "An issue's status changes"),
                            ("label_added", "A label is added"),
                            ("assignee_changed", "An issue's assignee changes"),
                            ("comment_posted", "A comment is posted"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("backlog", "Backlog"),
                            ("todo", "Todo"),
                            ("in_progress", "In progress"),
                            ("in_review", "In review"),
                            ("blocked", "Blocked"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=12,
                    ),
                ),
                ("labels", models.JSONField(default=dict)),
                ("hop", models.PositiveIntegerField(default=0)),
            ],
        ),
    ]
