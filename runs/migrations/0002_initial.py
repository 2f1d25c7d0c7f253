import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import workspace.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
        ("runs", "0001_initial"),
        ("workspace", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="approval",
            name="decided_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
            ),
        ),
        migrations.AddField(
            model_name="automation",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="automations", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="automation",
            name="creator",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="automations", to="workspace.member"
            ),
        ),
        migrations.AddField(
            model_name="automation",
            name="filter_label",
            field=models.ForeignKey(
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="workspace.label",
            ),
        ),
        migrations.AddField(
            model_name="automation",
            name="filter_project",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.project"
            ),
        ),
        migrations.AddField(
            model_name="automation",
            name="input_files",
            field=models.ManyToManyField(related_name="automations", to="workspace.attachment"),
        ),
        migrations.AddField(
            model_name="automation",
            name="project",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.project"
            ),
        ),
        migrations.AddField(
            model_name="automation",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="file",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="workspace.attachment"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="agents.agentversion"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
            ),
        ),
        migrations.AddField(
            model_name="batchrow",
            name="batch",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="rows", to="runs.batch"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="answer",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="run", to="workspace.comment"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="chat",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="workspace.chat"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="input_files",
            field=models.ManyToManyField(related_name="runs", to="workspace.attachment"),
        ),
        migrations.AddField(
            model_name="run",
            name="issue",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="workspace.issue"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="workspace.member"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="runtime",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="runs", to="agents.runtime"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="version",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="runs", to="agents.agentversion"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
            ),
        ),
        migrations.AddField(
            model_name="batchrow",
            name="run",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="batch_row", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="approval",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="approvals", to="runs.run"
            ),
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
            ],
        ),
        migrations.AddField(
            model_name="benchtest",
            name="against",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="agents.agentversion"
            ),
        ),
        migrations.AddField(
            model_name="benchtest",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="tests", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="benchtest",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
            ),
        ),
        migrations.AddField(
            model_name="benchtest",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="agents.agentversion"
            ),
        ),
        migrations.AddField(
            model_name="branch",
            name="issue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="branches", to="workspace.issue"
            ),
        ),
        migrations.AddField(
            model_name="branch",
            name="repository",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="branches", to="workspace.repository"
            ),
        ),
        migrations.AddField(
            model_name="build",
            name="agent",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="build",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="builds", to="workspace.member"
            ),
        ),
        migrations.AddField(
            model_name="build",
            name="run",
            field=models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.run"),
        ),
        migrations.AddField(
            model_name="build",
            name="trial",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="campaigns", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="campaign",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="ticks", to="runs.campaign"
            ),
        ),
        migrations.AddField(
            model_name="caseset",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="case_sets", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="caseset",
            name="author",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
            ),
        ),
        migrations.AddField(
            model_name="caseset",
            name="files",
            field=models.ManyToManyField(related_name="case_sets", to="workspace.attachment"),
        ),
        migrations.AddField(
            model_name="benchtest",
            name="case_set",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="tests", to="runs.caseset"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="chain",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="runs.chain"),
        ),
        migrations.AddField(
            model_name="chain",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
            ),
        ),
        migrations.AddField(
            model_name="chainstop",
            name="chain",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="stops", to="runs.chain"),
        ),
        migrations.AddField(
            model_name="chainstop",
            name="continued_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
            ),
        ),
        migrations.AddField(
            model_name="chainstop",
            name="issue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="chain_stops", to="workspace.issue"
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="run",
            field=models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.run"),
        ),
        migrations.AddField(
            model_name="firing",
            name="about",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.issue"
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="actor",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.actor"
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="automation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="firings",
                to="runs.automation",
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="chain",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.chain"
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="comment",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.comment"
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="person",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="run",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="firings", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="stop",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="firings", to="runs.chainstop"
            ),
        ),
        migrations.AddField(
            model_name="linecomment",
            name="author",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
            ),
        ),
        migrations.AddField(
            model_name="linecomment",
            name="sent_in",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="line_comments",
                to="workspace.comment",
            ),
        ),
        migrations.AddField(
            model_name="piece",
            name="run",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="runs.run"),
        ),
        migrations.AddField(
            model_name="push",
            name="by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
            ),
        ),
        migrations.AddField(
            model_name="push",
            name="daemon",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="pushes", to="agents.daemon"
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="comment",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="workspace.comment"
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="questions", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="refusal",
            name="comment",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="refusals", to="workspace.comment"
            ),
        ),
        migrations.AddField(
            model_name="refusal",
            name="issue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="refusals", to="workspace.issue"
            ),
        ),
        migrations.AddField(
            model_name="refusal",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.member"
            ),
        ),
        migrations.AddField(
            model_name="request",
            name="author",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="workspace.actor"
            ),
        ),
        migrations.AddField(
            model_name="request",
            name="comment",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.comment"
            ),
        ),
        migrations.AddField(
            model_name="request",
            name="message",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.chatmessage"
            ),
        ),
        migrations.AddField(
            model_name="request",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="requests", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="branch",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="runs.branch"
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="push",
            name="revision",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="pushes", to="runs.revision"
            ),
        ),
        migrations.AddField(
            model_name="piece",
            name="revision",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="runs.revision"
            ),
        ),
        migrations.AddField(
            model_name="linecomment",
            name="revision",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="line_comments", to="runs.revision"
            ),
        ),
        migrations.AddField(
            model_name="branch",
            name="tip",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="runs.revision"
            ),
        ),
        migrations.AddField(
            model_name="runevent",
            name="run",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="events", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="spending",
            name="agent",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"),
        ),
        migrations.AddField(
            model_name="spending",
            name="workspace",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.workspace"
            ),
        ),
        migrations.AddField(
            model_name="target",
            name="campaign",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="targets", to="runs.campaign"
            ),
        ),
        migrations.AddField(
            model_name="batchrow",
            name="target",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="rows", to="runs.target"
            ),
        ),
        migrations.AddField(
            model_name="tooluse",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="tool_uses", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="trackerevent",
            name="actor",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.actor"
            ),
        ),
        migrations.AddField(
            model_name="trackerevent",
            name="automation",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="runs.automation"
            ),
        ),
        migrations.AddField(
            model_name="trackerevent",
            name="chain",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.chain"
            ),
        ),
        migrations.AddField(
            model_name="trackerevent",
            name="comment",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.comment"
            ),
        ),
        migrations.AddField(
            model_name="trackerevent",
            name="issue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.issue"
            ),
        ),
        migrations.AddField(
            model_name="trackerevent",
            name="project",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspace.project"
            ),
        ),
        migrations.AddField(
            model_name="trackerevent",
            name="run",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.run"
            ),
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
        migrations.AddConstraint(
            model_name="approval",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed", False)), fields=("run", "kind", "key"), name="one_open_request"
            ),
        ),
        migrations.AddField(
            model_name="optimisation",
            name="activated_as",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="agents.agentversion"
            ),
        ),
        migrations.AddIndex(
            model_name="build",
            index=models.Index(condition=models.Q(("is_open", True)), fields=["run"], name="open_builds"),
        ),
        migrations.AddConstraint(
            model_name="build",
            constraint=models.CheckConstraint(
                condition=models.Q(("agent", None), ("is_open", False), _connector="OR"), name="one_agent_per_build"
            ),
        ),
        migrations.AddConstraint(
            model_name="caseset",
            constraint=models.UniqueConstraint(fields=("agent", "name"), name="one_case_set_per_name"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["status", "agent"], name="runs_by_status"),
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
                    ("attempt", 0), ("status", "queued"), models.Q(("trigger", "assignment"), _negated=True)
                ),
                fields=("agent", "issue", "person"),
                name="one_queued_on_issue",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("attempt", 0), ("status", "queued"), ("trigger", "assignment")),
                fields=("agent", "issue", "person"),
                name="one_queued_assignment",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("attempt", 0), ("status", "queued")), fields=("chat",), name="one_queued_in_chat"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ("running", "waiting"))),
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
        migrations.AddConstraint(
            model_name="chainstop",
            constraint=models.UniqueConstraint(
                condition=models.Q(("continued_by", None)), fields=("chain",), name="one_open_chain_stop"
            ),
        ),
        migrations.AddIndex(
            model_name="firing",
            index=models.Index(fields=["automation", "created_at"], name="firings_in_order"),
        ),
        migrations.AddIndex(
            model_name="firing",
            index=models.Index(fields=["automation", "started_at"], name="firings_by_start"),
        ),
        migrations.AddConstraint(
            model_name="firing",
            constraint=models.UniqueConstraint(
                condition=models.Q(("delivery", ""), _negated=True),
                fields=("automation", "delivery"),
                name="one_delivery",
            ),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(condition=models.Q(("answered_at", None)), fields=["run"], name="open_questions"),
        ),
        migrations.AddConstraint(
            model_name="branch",
            constraint=models.UniqueConstraint(fields=("issue", "repository"), name="one_branch_per_repository"),
        ),
        migrations.AddConstraint(
            model_name="runevent",
            constraint=models.UniqueConstraint(fields=("run", "seq"), name="one_event_per_number"),
        ),
        migrations.AddConstraint(
            model_name="spending",
            constraint=models.UniqueConstraint(fields=("workspace", "day", "agent"), name="one_sum_a_day"),
        ),
        migrations.AddIndex(
            model_name="target",
            index=models.Index(fields=["campaign", "changed_at"], name="targets_by_change"),
        ),
        migrations.AddConstraint(
            model_name="target",
            constraint=models.UniqueConstraint(fields=("campaign", "number"), name="one_target_per_number"),
        ),
        migrations.AddIndex(
            model_name="batchrow",
            index=models.Index(fields=["state", "batch", "number"], name="rows_by_state"),
        ),
        migrations.AddIndex(
            model_name="batchrow",
            index=models.Index(
                condition=models.Q(("has_changed", True)), fields=["batch", "number"], name="rows_that_changed"
            ),
        ),
        migrations.AddConstraint(
            model_name="batchrow",
            constraint=models.UniqueConstraint(fields=("batch", "number"), name="one_row_per_number"),
        ),
        migrations.AddIndex(
            model_name="benchrun",
            index=models.Index(condition=models.Q(("is_settled", False)), fields=["run"], name="bench_runs_to_settle"),
        ),
        migrations.AddConstraint(
            model_name="benchrun",
            constraint=models.UniqueConstraint(fields=("test", "part", "place"), name="one_run_per_case_and_part"),
        ),
    ]
