"""The one place where the databases differ. Both indexes follow workspace_searchentry by themselves.

Django rebuilds a SQLite table to alter it, which drops its triggers: make them again after any change to that model.
"""

from typing import Any

from django.db import migrations

_FORGET = "INSERT INTO workspace_words (workspace_words, rowid, words) VALUES ('delete', old.issue_id, old.words);"
_LEARN = "INSERT INTO workspace_words (rowid, words) VALUES (new.issue_id, new.words);"

STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE workspace_words USING fts5(words, content=workspace_searchentry, content_rowid=issue_id,"
        " tokenize=ascii, detail=none, columnsize=0)",
        f"CREATE TRIGGER words_added AFTER INSERT ON workspace_searchentry BEGIN {_LEARN} END",
        f"CREATE TRIGGER words_changed AFTER UPDATE ON workspace_searchentry BEGIN {_FORGET} {_LEARN} END",
        f"CREATE TRIGGER words_removed AFTER DELETE ON workspace_searchentry BEGIN {_FORGET} END",
    ],
    "postgresql": [
        "ALTER TABLE workspace_searchentry ADD COLUMN vector tsvector"
        " GENERATED ALWAYS AS (array_to_tsvector(string_to_array(words, ' '))) STORED",
        # The sweeper files the pending words long before this many KiB, so that no writer has to.
        "CREATE INDEX workspace_words ON workspace_searchentry USING gin (vector) WITH (gin_pending_list_limit=32768)",
    ],
}


def make_index(apps: Any, schema_editor: Any) -> None:
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("workspace", "0001_initial")]
    operations = [migrations.RunPython(make_index)]
