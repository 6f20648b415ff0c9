-- A session as format 1 stores it. Every release must open it, so never edit this file.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE entries (id INTEGER PRIMARY KEY, body TEXT NOT NULL, detail TEXT);
INSERT INTO "entries" VALUES(0,'{"type": "UserEntry", "id": 0, "text": "Make a file"}',NULL);
INSERT INTO "entries" VALUES(1,'{"type": "TextEntry", "id": 1, "kind": "reasoning", "text": "Easy.", "streaming": false}',NULL);
INSERT INTO "entries" VALUES(2,'{"type": "ToolEntry", "id": 2, "call_id": "call_0", "name": "write_file", "label": "Write", "subject": "a", "state": "success", "summary": "+1 \u22120", "tail": ""}','{"type": "ToolDetail", "text": "@@ line 1\n+\u00e4", "is_diff": true}');
INSERT INTO "entries" VALUES(3,'{"type": "TextEntry", "id": 3, "kind": "answer", "text": "Made it.", "streaming": false}',NULL);
INSERT INTO "entries" VALUES(4,'{"type": "NoticeEntry", "id": 4, "level": "info", "text": "There is nothing to continue."}',NULL);
CREATE TABLE info (id INTEGER PRIMARY KEY CHECK (id = 0), body TEXT NOT NULL);
INSERT INTO "info" VALUES(0,'{"type": "SessionInfo", "id": "dff3bfa3-8277-4e32-91b5-90f89b0ec5db", "workspace": "file:///shop", "title": "Make a file", "mode": "plan", "profile": "Local", "turn_finished": true, "context_tokens": 1230, "cost": null, "updated_ms": 1798230121191}');
CREATE TABLE messages (id INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "messages" VALUES(1,'{"type": "UserMessage", "text": "Make a file"}');
INSERT INTO "messages" VALUES(2,'{"type": "AssistantMessage", "text": "", "calls": [{"type": "ToolCall", "id": "call_0", "name": "write_file", "arguments": "{\"path\": \"a\", \"content\": \"\\u00e4\"}"}], "reasoning": "Easy.", "model": "scripted"}');
INSERT INTO "messages" VALUES(3,'{"type": "ToolResult", "call_id": "call_0", "text": "Created a (+1 -0 lines).", "is_error": false}');
INSERT INTO "messages" VALUES(4,'{"type": "AssistantMessage", "text": "Made it.", "calls": [], "reasoning": "", "model": "scripted"}');
COMMIT;
