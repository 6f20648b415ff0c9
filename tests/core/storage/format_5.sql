-- A session as format 5 stores it. Every release must open it, so never edit this file.
BEGIN TRANSACTION;
CREATE TABLE contents (digest TEXT PRIMARY KEY, zlib BLOB NOT NULL);
CREATE TABLE entries (id INTEGER PRIMARY KEY, body TEXT NOT NULL, detail TEXT);
INSERT INTO "entries" VALUES(0,'{"type": "UserEntry", "id": 0, "text": "go"}',NULL);
INSERT INTO "entries" VALUES(1,'{"type": "ToolEntry", "id": 1, "call_id": "call_0", "name": "preview_plan", "label": "Plan", "subject": "Shop", "state": "success", "summary": "2 items", "tail": "", "verdicts": [], "plan": {"type": "Plan", "title": "Shop", "summary": "For spring.", "items": [{"type": "PlanItem", "key": "f20f3de1cb1e7cb2cb84", "title": "Checkout", "kind": "epic", "description": "", "priority": "high", "labels": ["cart"], "acceptance_criteria": [], "children": [{"type": "PlanItem", "key": "fdf3df39bb11f0d7ccac", "title": "Round once", "kind": "task", "description": "Tax first.", "priority": "", "labels": [], "acceptance_criteria": ["No cent is lost"], "children": []}]}]}}','{"type": "ToolDetail", "text": "Shop\nFor spring.\n- Checkout (epic, priority high, #cart)\n  - Round once (task)\n    Tax first.\n    Done when: No cent is lost", "is_diff": false}');
INSERT INTO "entries" VALUES(2,'{"type": "TextEntry", "id": 2, "kind": "answer", "text": "Done.", "streaming": false}',NULL);
CREATE TABLE info (id INTEGER PRIMARY KEY CHECK (id = 0), body TEXT NOT NULL);
INSERT INTO "info" VALUES(0,'{"type": "SessionInfo", "id": "5d01f2fa-6d77-470e-a4c4-5f1f134c6712", "workspace": "file:///src/shop", "title": "go", "mode": "agent", "profile": "Local", "turn_finished": true, "context_tokens": 1230, "cost": null, "updated_ms": 1798576710962, "picked_prompt": "", "has_open_todos": false, "todos_are_parked": false, "context_window": 128000, "gate_was_turned_on": false}');
CREATE TABLE messages (id INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "messages" VALUES(1,'{"type": "UserMessage", "text": "go", "attached": 0, "typed": ""}');
INSERT INTO "messages" VALUES(2,'{"type": "AssistantMessage", "text": "", "calls": [{"type": "ToolCall", "id": "call_0", "name": "preview_plan", "arguments": "{\"title\": \"Shop\", \"summary\": \"For spring.\", \"items\": [{\"title\": \"Checkout\", \"type\": \"epic\", \"priority\": \"high\", \"labels\": [\"cart\"], \"children\": [{\"title\": \"Round once\", \"description\": \"Tax first.\", \"acceptance_criteria\": [\"No cent is lost\"]}]}]}"}], "reasoning": "", "model": "", "origin": "chatCompletions 127.0.0.1:44301 scripted", "replay": ""}');
INSERT INTO "messages" VALUES(3,'{"type": "ToolResult", "call_id": "call_0", "text": "The user sees the plan, with 2 items; do not repeat it.", "is_error": false}');
INSERT INTO "messages" VALUES(4,'{"type": "AssistantMessage", "text": "Done.", "calls": [], "reasoning": "", "model": "", "origin": "chatCompletions 127.0.0.1:44301 scripted", "replay": ""}');
CREATE TABLE records (key TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "records" VALUES('Checkpoint 0','{"type": "Checkpoint", "key": 0, "message": 0, "starts_turn": true, "goes_on": false}');
INSERT INTO "records" VALUES('SavedPlan 0','{"type": "SavedPlan", "key": 0, "plan": {"type": "Plan", "title": "Shop", "summary": "For spring.", "items": [{"type": "PlanItem", "key": "f20f3de1cb1e7cb2cb84", "title": "Checkout", "kind": "epic", "description": "", "priority": "high", "labels": ["cart"], "acceptance_criteria": [], "children": [{"type": "PlanItem", "key": "fdf3df39bb11f0d7ccac", "title": "Round once", "kind": "task", "description": "Tax first.", "priority": "", "labels": [], "acceptance_criteria": ["No cent is lost"], "children": []}]}]}}');
CREATE TABLE sub_entries (
        agent INTEGER, id INTEGER, body TEXT NOT NULL, detail TEXT, PRIMARY KEY (agent, id)
    );
COMMIT;
PRAGMA user_version = 5;
