import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import workspace.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
        ("workspace", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Chain",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("run_count", models.PositiveIntegerField(default=0)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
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
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="automations", to="agents.agent"
                    ),
                ),
                (
                    "creator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="automations", to="workspace.member"
                    ),
                ),
                (
                    "filter_label",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="workspace.label",
                    ),
                ),
                (
                    "filter_project",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.project"
                    ),
                ),
                ("input_files", models.ManyToManyField(related_name="automations", to="workspace.attachment")),
                (
                    "project",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.project"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="automations",
                        to="agents.team",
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
                ("awaits_review", models.BooleanField(default=False)),
                (
                    "issue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="branches", to="workspace.issue"
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="branches", to="workspace.repository"
                    ),
                ),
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
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="campaigns", to="agents.agent"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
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
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="agents.agent"
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="workspace.attachment",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="agents.agentversion"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="ticks",
                        to="runs.campaign",
                    ),
                ),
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
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="case_sets", to="agents.agent"
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                ("files", models.ManyToManyField(related_name="case_sets", to="workspace.attachment")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("agent", "name"), name="one_case_set_per_name")],
            },
        ),
        migrations.CreateModel(
            name="BenchTest",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("stored_cases", workspace.models.base.OrderedJSONField()),
                (
                    "against",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="agents.agentversion",
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tests", to="agents.agent"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="agents.agentversion"
                    ),
                ),
                (
                    "case_set",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="tests", to="runs.caseset"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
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
                            ("message", "Team message"),
                            ("delegation", "Delegation"),
                            ("report", "Team's report"),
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
                ("awaits_team", models.BooleanField(default=False)),
                ("is_trial", models.BooleanField(default=False)),
                ("overlay", workspace.models.base.OrderedJSONField(default=dict)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("prompt", models.TextField(blank=True)),
                ("resume_prompt", models.TextField(blank=True)),
                ("untrusted", models.BooleanField(default=False)),
                ("untrusted_by", models.CharField(blank=True, max_length=200)),
                ("token_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("lease_expires_at", models.DateTimeField(null=True)),
                ("has_checkout", models.BooleanField(default=False)),
                ("cap_eur", models.FloatField(null=True)),
                ("allowance_usd", models.FloatField(default=0)),
                ("pledged_usd", models.FloatField(default=0)),
                ("pledged_after_usd", models.FloatField(default=0)),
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
                ("estimated_usd", models.FloatField(default=0)),
                ("limit", models.CharField(blank=True, max_length=6)),
                ("warning", models.TextField(blank=True)),
                ("blocked", models.JSONField(default=list)),
                ("claimed_at", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("erased_at", models.DateTimeField(null=True)),
                ("has_transcript", models.BooleanField(default=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="agents.agent"
                    ),
                ),
                (
                    "answer",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="run",
                        to="workspace.comment",
                    ),
                ),
                (
                    "chat",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="workspace.chat"
                    ),
                ),
                ("input_files", models.ManyToManyField(related_name="runs", to="workspace.attachment")),
                (
                    "issue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="workspace.issue",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="workspace.member"
                    ),
                ),
                (
                    "runtime",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="runs",
                        to="agents.runtime",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="runs",
                        to="agents.agentversion",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
                    ),
                ),
                (
                    "chain",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="runs.chain"
                    ),
                ),
                ("wants_pull_request", models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="ChainStop",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("reason", models.TextField()),
                ("held", models.JSONField(default=list)),
                (
                    "chain",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="stops", to="runs.chain"
                    ),
                ),
                (
                    "continued_by",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="chain_stops", to="workspace.issue"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("continued_by", None)), fields=("chain",), name="one_open_chain_stop"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("messages", models.TextField()),
                ("cuts", models.PositiveIntegerField(default=0)),
                (
                    "run",
                    models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.run"),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Estimate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("attempt", models.PositiveIntegerField()),
                ("day", models.DateField()),
                ("eur_per_usd", models.FloatField()),
                ("counted", models.JSONField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.run"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "attempt"), name="one_estimate_a_lease")],
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("text", models.TextField()),
                ("answered_at", models.DateTimeField(null=True)),
                (
                    "comment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="workspace.comment",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="questions", to="runs.run"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("answered_at", None)), fields=["run"], name="open_questions")
                ],
            },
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
                            ("no_scope", "No Scope"),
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
                (
                    "comment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="refusals",
                        to="workspace.comment",
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="refusals", to="workspace.issue"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
                    ),
                ),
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
                            ("message", "Team message"),
                            ("delegation", "Delegation"),
                            ("report", "Team's report"),
                        ],
                        max_length=12,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("writers", models.JSONField(default=list)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "comment",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.comment"
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspace.chatmessage",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="requests", to="runs.run"
                    ),
                ),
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
                (
                    "branch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="runs.branch"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="runs.run"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Push",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("address", models.CharField(max_length=1000)),
                ("ended_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "daemon",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pushes", to="agents.daemon"
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pushes", to="runs.revision"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.run"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("size", models.PositiveIntegerField()),
                ("stored_as", models.CharField(blank=True, max_length=100)),
                ("content", models.BinaryField(default=b"")),
                ("of", models.CharField(max_length=6)),
                ("number", models.PositiveIntegerField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="runs.run"
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="runs.revision",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(
                        condition=models.Q(("size__gt", 131072), ("stored_as", "")),
                        fields=["size"],
                        name="piece_to_move",
                    )
                ],
            },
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
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "sent_in",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="line_comments",
                        to="workspace.comment",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="line_comments", to="runs.revision"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="branch",
            name="tip",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="runs.revision"
            ),
        ),
        migrations.CreateModel(
            name="RunEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.PositiveIntegerField()),
                ("kind", models.CharField(max_length=24)),
                ("data", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "seq"), name="one_event_per_number")],
            },
        ),
        migrations.CreateModel(
            name="Spending",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("eur", models.FloatField(default=0)),
                ("estimated_eur", models.FloatField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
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
                "constraints": [models.UniqueConstraint(fields=("workspace", "day", "agent"), name="one_sum_a_day")],
            },
        ),
        migrations.CreateModel(
            name="TakenDelivery",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("delivery", models.CharField(max_length=64)),
                (
                    "automation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="taken_deliveries",
                        to="runs.automation",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("automation", "delivery"), name="one_taken_delivery")],
            },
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
                (
                    "campaign",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="targets",
                        to="runs.campaign",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["campaign", "changed_at"], name="targets_by_change")],
                "constraints": [models.UniqueConstraint(fields=("campaign", "number"), name="one_target_per_number")],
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
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rows",
                        to="runs.batch",
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="batch_row", to="runs.run"
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="rows", to="runs.target"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["state", "batch", "number"], name="rows_by_state"),
                    models.Index(
                        condition=models.Q(("has_changed", True)), fields=["batch", "number"], name="rows_that_changed"
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("batch", "number"), name="one_row_per_number")],
            },
        ),
        migrations.CreateModel(
            name="TeamRun",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("stored_plan", workspace.models.base.OrderedJSONField()),
                ("round", models.PositiveIntegerField(default=1)),
                ("turn_count", models.PositiveIntegerField(default=1)),
                ("entry_count", models.PositiveIntegerField(default=0)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("done", "Done"),
                            ("incomplete", "Done, without a member"),
                            ("limit", "Reached a limit"),
                            ("leader_failed", "The leader couldn't finish"),
                            ("stopped", "Stopped"),
                        ],
                        max_length=13,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("erased_at", models.DateTimeField(null=True)),
                ("has_transcript", models.BooleanField(default=True)),
                (
                    "issue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="team_runs",
                        to="workspace.issue",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
                    ),
                ),
                (
                    "summary",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="summed_up", to="runs.run"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="agents.team"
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
                "indexes": [
                    models.Index(condition=models.Q(("ended_at", None)), fields=["issue"], name="unfinished_team_runs"),
                    models.Index(
                        condition=models.Q(("has_transcript", True)),
                        fields=["workspace", "ended_at"],
                        name="journals_to_erase",
                    ),
                ],
            },
        ),
        migrations.AddField(
            model_name="run",
            name="team_run",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="runs.teamrun"
            ),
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
                (
                    "about",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.issue"
                    ),
                ),
                (
                    "actor",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "automation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="firings",
                        to="runs.automation",
                    ),
                ),
                (
                    "chain",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.chain"
                    ),
                ),
                (
                    "comment",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.comment"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="firings", to="runs.run"
                    ),
                ),
                (
                    "stop",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="firings",
                        to="runs.chainstop",
                    ),
                ),
                (
                    "team_run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="firings",
                        to="runs.teamrun",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["automation", "created_at"], name="firings_in_order"),
                    models.Index(fields=["automation", "started_at"], name="firings_by_start"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("delivery", ""), _negated=True),
                        fields=("automation", "delivery"),
                        name="one_delivery",
                    )
                ],
            },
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
                            ("done", "Done, a person said"),
                            ("not_done", "Not done, a person said"),
                        ],
                        max_length=10,
                    ),
                ),
                ("rule", models.CharField(max_length=200)),
                ("acts", models.BooleanField(default=False)),
                ("untrusted", models.BooleanField(default=False)),
                ("result", models.TextField(blank=True)),
                ("attested", models.JSONField(default=dict)),
                ("links", models.JSONField(default=list)),
                ("key", models.CharField(blank=True, max_length=40)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tool_uses", to="runs.run"
                    ),
                ),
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
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "automation",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="runs.automation"
                    ),
                ),
                (
                    "chain",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.chain"
                    ),
                ),
                (
                    "comment",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.comment"
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.issue"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.project"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.run"
                    ),
                ),
                ("may_run", models.BooleanField(default=True)),
            ],
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                ("round", models.PositiveIntegerField()),
                ("delegation", models.CharField(blank=True, max_length=40)),
                ("due_at", models.DateTimeField(null=True)),
                ("was_overdue", models.BooleanField(default=False)),
                ("decisions", models.JSONField(default=list)),
                ("went_on_at", models.DateTimeField(null=True)),
                ("calls_in_journal", models.PositiveIntegerField(default=0)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("refused", "Refused"),
                            ("absent", "Absent"),
                            ("late", "Late"),
                        ],
                        max_length=9,
                    ),
                ),
                ("unreported", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "caller",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="delegates", to="runs.turn"
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="turn", to="runs.run"
                    ),
                ),
                (
                    "team_run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="turns", to="runs.teamrun"
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "indexes": [models.Index(condition=models.Q(("outcome", "")), fields=["team_run"], name="open_turns")],
                "constraints": [models.UniqueConstraint(fields=("team_run", "number"), name="one_turn_per_number")],
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                ("round", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("call", "Call"),
                            ("message", "Message"),
                            ("delegation", "Delegation"),
                            ("result", "Result"),
                            ("report", "Report"),
                            ("write", "Write"),
                            ("decision", "Decision"),
                            ("end", "End"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=261)),
                ("value", workspace.models.base.OrderedJSONField(null=True)),
                ("version", models.PositiveIntegerField(default=0)),
                ("outcome", models.CharField(blank=True, max_length=13)),
                ("detail", models.TextField(blank=True)),
                ("untrusted", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "team_run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="journal", to="runs.teamrun"
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="entries", to="runs.turn"
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "constraints": [models.UniqueConstraint(fields=("team_run", "number"), name="one_entry_per_number")],
            },
        ),
        migrations.CreateModel(
            name="Act",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("round", models.PositiveIntegerField()),
                ("place", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[("message", "Message"), ("delegation", "Delegation"), ("write", "Write")],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=40)),
                ("value", workspace.models.base.OrderedJSONField(null=True)),
                ("version", models.PositiveIntegerField(default=0)),
                ("fault", models.TextField(blank=True)),
                (
                    "recipient",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "sender",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "team_run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="acts", to="runs.teamrun"
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="acts", to="runs.turn"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="BenchRun",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="on_bench",
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                (
                    "part",
                    models.CharField(
                        choices=[
                            ("tested", "Tested"),
                            ("against", "Against"),
                            ("proposing", "Proposing"),
                            ("proposed", "Proposed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("place", models.PositiveSmallIntegerField(default=0)),
                ("is_settled", models.BooleanField(default=False)),
                ("checks", workspace.models.base.OrderedJSONField(default=list)),
                (
                    "test",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="runs.benchtest",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("is_settled", False)), fields=["run"], name="bench_runs_to_settle")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("test", "part", "place"), name="one_run_per_case_and_part")
                ],
            },
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="result",
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("answer", "Answer"),
                            ("report", "Report"),
                            ("json", "JSON"),
                            ("spreadsheet", "Spreadsheet"),
                            ("document", "Document"),
                            ("slides", "Slides"),
                            ("dashboard", "Dashboard"),
                            ("pdf", "PDF"),
                            ("site", "Site"),
                        ],
                        max_length=12,
                    ),
                ),
                ("title", models.CharField(max_length=600)),
                ("output_json", models.TextField(blank=True)),
                ("content_json", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                ("sources", models.JSONField(default=dict)),
                ("held_by", models.JSONField(default=list)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[("accepted", "Accepted"), ("corrected", "Corrected"), ("rejected", "Rejected")],
                        max_length=10,
                    ),
                ),
                ("reviewed_at", models.DateTimeField(null=True)),
                ("note", models.TextField(blank=True)),
                ("original", models.TextField(blank=True)),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
            ],
        ),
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
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="approvals", to="runs.run"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("closed", False)), fields=("run", "kind", "key"), name="one_open_request"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Optimisation",
            fields=[
                (
                    "test",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="optimisation",
                        serialize=False,
                        to="runs.benchtest",
                    ),
                ),
                ("instructions", models.TextField(blank=True)),
                ("reasons", models.JSONField(default=list)),
                ("problem", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "activated_as",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="agents.agentversion",
                    ),
                ),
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
                (
                    "agent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="builds", to="workspace.member"
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.run"),
                ),
                (
                    "trial",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="runs.run"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(condition=models.Q(("is_open", True)), fields=["run"], name="open_builds")],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("agent", None), ("is_open", False), _connector="OR"),
                        name="one_agent_per_build",
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="branch",
            constraint=models.UniqueConstraint(fields=("issue", "repository"), name="one_branch_per_repository"),
        ),
        migrations.AddIndex(
            model_name="branch",
            index=models.Index(
                condition=models.Q(("awaits_review", True)), fields=["issue"], name="branches_to_review"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["status", "agent"], name="runs_by_status"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["status", "finished_at"], name="runs_lately_ended"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workspace", "-created_at"], name="runs_newest_first"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("trigger", "batch"), _negated=True),
                fields=["workspace", "-created_at"],
                name="runs_listed",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("has_transcript", True)), fields=["workspace", "finished_at"], name="runs_to_erase"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("trigger", "batch"), _negated=True),
                fields=["agent", "-created_at"],
                name="runs_of_an_agent",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("cost_usd__gt", 0)), fields=["agent", "-created_at"], name="runs_with_a_cost"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(("issue", None), ("chat", None), _connector="OR"), name="a_run_has_one_subject"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("attempt", 0),
                    ("status", "queued"),
                    ("team_run", None),
                    models.Q(("trigger", "assignment"), _negated=True),
                ),
                fields=("agent", "issue", "person"),
                name="one_queued_on_issue",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("attempt", 0), ("status", "queued"), ("team_run", None), ("trigger", "assignment")),
                fields=("agent", "issue", "person"),
                name="one_queued_assignment",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("attempt", 0), ("status", "queued"), ("team_run", None)),
                fields=("chat",),
                name="one_queued_in_chat",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("awaits_team", False), ("status__in", ("running", "waiting"))),
                fields=("agent", "issue"),
                name="one_under_way_on_issue",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ("running", "waiting"))),
                fields=("chat",),
                name="one_under_way_in_chat",
            ),
        ),
        migrations.CreateModel(
            name="SlackApp",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("sealed_secrets", models.TextField()),
                ("slack_id", models.CharField(max_length=40)),
                ("name", models.CharField(max_length=80)),
                ("bot_id", models.CharField(max_length=40)),
                ("bot_user", models.CharField(max_length=40)),
                ("team_id", models.CharField(max_length=40)),
                ("team_name", models.CharField(max_length=80)),
                ("verified_at", models.DateTimeField(null=True)),
                ("problem", models.CharField(blank=True, max_length=300)),
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="slack_app", to="agents.agent"
                    ),
                ),
                (
                    "bound_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="slack_apps", to="workspace.member"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SlackLink",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("slack_user", models.CharField(max_length=40)),
                ("name", models.CharField(max_length=80)),
                ("handle", models.CharField(max_length=80)),
                ("notices", models.BooleanField(default=True)),
                (
                    "app",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to="runs.slackapp",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="slack_links", to="workspace.member"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("app", "slack_user"), name="one_member_per_slack_user"),
                    models.UniqueConstraint(fields=("app", "member"), name="one_slack_user_per_member"),
                ],
            },
        ),
        migrations.CreateModel(
            name="SlackChat",
            fields=[
                (
                    "chat",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="in_slack",
                        serialize=False,
                        to="workspace.chat",
                    ),
                ),
                ("channel", models.CharField(max_length=40)),
                ("thread", models.CharField(blank=True, max_length=40)),
                ("reply_in", models.CharField(blank=True, max_length=40)),
                ("read_until", models.CharField(blank=True, max_length=40)),
                (
                    "link",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chats",
                        to="runs.slacklink",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("link", "channel", "thread"), name="one_chat_per_thread")
                ],
            },
        ),
        migrations.CreateModel(
            name="SlackOffer",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                ("slack_user", models.CharField(max_length=40)),
                ("name", models.CharField(max_length=80)),
                ("handle", models.CharField(max_length=80)),
                ("is_outsider", models.BooleanField(default=False)),
                (
                    "app",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="offers", to="runs.slackapp"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SlackPost",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("receiver", models.CharField(max_length=200)),
                ("order_key", models.CharField(blank=True, max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sending", "Sending"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("held_until", models.DateTimeField(null=True)),
                ("last_error", models.CharField(blank=True, max_length=500)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("message", "Message"), ("offer", "Offer"), ("seen", "Seen")],
                        default="message",
                        max_length=8,
                    ),
                ),
                ("slack_user", models.CharField(max_length=40)),
                ("channel", models.CharField(blank=True, max_length=40)),
                ("thread", models.CharField(blank=True, max_length=40)),
                ("text", models.TextField(blank=True)),
                ("about", models.CharField(blank=True, db_index=True, max_length=100)),
                ("covers_until", models.DateTimeField(null=True)),
                (
                    "app",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="posts", to="runs.slackapp"
                    ),
                ),
                (
                    "chat",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.chat"
                    ),
                ),
                (
                    "link",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="posts",
                        to="runs.slacklink",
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
                "abstract": False,
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["receiver", "id"], name="slackpost_line"
                    ),
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="slackpost_due"
                    ),
                    models.Index(
                        condition=models.Q(("held_until__isnull", False)), fields=["held_until"], name="slackpost_held"
                    ),
                    models.Index(
                        condition=models.Q(("ended_at__isnull", False)), fields=["ended_at"], name="slackpost_end"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="SlackReading",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("receiver", models.CharField(max_length=200)),
                ("order_key", models.CharField(blank=True, max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sending", "Sending"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("held_until", models.DateTimeField(null=True)),
                ("last_error", models.CharField(blank=True, max_length=500)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("channel", models.CharField(max_length=40)),
                ("thread", models.CharField(blank=True, max_length=40)),
                ("ts", models.CharField(max_length=40)),
                (
                    "link",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.slacklink"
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
                "abstract": False,
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["receiver", "id"],
                        name="slackreading_line",
                    ),
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="slackreading_due"
                    ),
                    models.Index(
                        condition=models.Q(("held_until__isnull", False)),
                        fields=["held_until"],
                        name="slackreading_held",
                    ),
                    models.Index(
                        condition=models.Q(("ended_at__isnull", False)), fields=["ended_at"], name="slackreading_end"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="SlackReceipt",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("channel", models.CharField(max_length=40)),
                ("ts", models.CharField(max_length=40)),
                (
                    "app",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="receipts",
                        to="runs.slackapp",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("app", "channel", "ts"), name="one_receipt_per_message")
                ],
            },
        ),
        migrations.CreateModel(
            name="GitHubLink",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("api_url", models.CharField(max_length=500)),
                ("full_name", models.CharField(max_length=200)),
                ("github_id", models.BigIntegerField()),
                ("default_branch", models.CharField(max_length=300)),
                ("login", models.CharField(max_length=100)),
                ("sealed_secrets", models.TextField()),
                ("tested_at", models.DateTimeField()),
                ("problem", models.CharField(blank=True, max_length=500)),
                ("lacks", models.CharField(blank=True, max_length=500)),
                ("delivered_at", models.DateTimeField(null=True)),
                (
                    "repository",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="github", to="workspace.repository"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PullRequest",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("none", "None"),
                            ("opening", "Opening"),
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("merged", "Merged"),
                            ("closed", "Closed"),
                        ],
                        default="none",
                        max_length=7,
                    ),
                ),
                ("refusal", models.CharField(blank=True, max_length=500)),
                ("problem", models.CharField(blank=True, max_length=500)),
                ("asked", models.JSONField(default=dict)),
                ("github_id", models.BigIntegerField(null=True)),
                ("number", models.PositiveIntegerField(null=True)),
                ("url", models.CharField(blank=True, max_length=1000)),
                ("title", models.CharField(blank=True, max_length=300)),
                ("head", models.CharField(blank=True, max_length=64)),
                ("has_conflicts", models.BooleanField(default=False)),
                ("merged_at", models.DateTimeField(null=True)),
                ("merged_by", models.CharField(blank=True, max_length=100)),
                ("stored_standing", models.JSONField(default=dict)),
                ("merges_counted", models.JSONField(default=list)),
                ("sent", models.JSONField(default=list)),
                ("replies", models.JSONField(default=dict)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("look_at", models.DateTimeField(null=True)),
                (
                    "asked_by",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
                    ),
                ),
                (
                    "branch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pull_request", to="runs.branch"
                    ),
                ),
                (
                    "link",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="pull_requests",
                        to="runs.githublink",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.member"
                    ),
                ),
                (
                    "push",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="runs.push"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("look_at__isnull", False)), fields=["look_at"], name="pull_requests_due"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="GitHubCall",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("receiver", models.CharField(max_length=200)),
                ("order_key", models.CharField(blank=True, max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sending", "Sending"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("held_until", models.DateTimeField(null=True)),
                ("last_error", models.CharField(blank=True, max_length=500)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("opens", models.BooleanField(default=False)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
                    ),
                ),
                (
                    "pull_request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="runs.pullrequest"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["receiver", "id"], name="githubcall_line"
                    ),
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="githubcall_due"
                    ),
                    models.Index(
                        condition=models.Q(("held_until__isnull", False)), fields=["held_until"], name="githubcall_held"
                    ),
                    models.Index(
                        condition=models.Q(("ended_at__isnull", False)), fields=["ended_at"], name="githubcall_end"
                    ),
                ],
            },
        ),
    ]
