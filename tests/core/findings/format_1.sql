BEGIN TRANSACTION;
CREATE TABLE answers (key BLOB PRIMARY KEY, day INTEGER NOT NULL, body TEXT NOT NULL);
INSERT INTO "answers" VALUES(X'6B6579',20813,'[{"type": "Reported", "severity": "error", "line": 5, "title": "Missing null check on user", "detail": "user may be None when logged out.", "suggestion": ""}]');
CREATE TABLE branches (name BLOB PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "branches" VALUES(X'6D61696E','{"type": "ReviewedBranch", "is_own": true, "base": "", "head": ""}');
INSERT INTO "branches" VALUES(X'746865697273','{"type": "ReviewedBranch", "is_own": false, "base": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "head": "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"}');
CREATE TABLE findings (
            branch BLOB, id TEXT, path BLOB NOT NULL, agent BLOB NOT NULL, digest TEXT NOT NULL,
            missing_mark INTEGER, body TEXT NOT NULL, PRIMARY KEY (branch, id)
        );
INSERT INTO "findings" VALUES(X'6D61696E','86408ec2',X'612E7079',X'5365637572697479','f9868d3018715b5eab9055bebce9d2f5',NULL,'{"type": "KeptFinding", "finding": {"type": "Finding", "id": "86408ec2", "agent": "Security", "severity": "error", "file": "a.py", "line": 5, "title": "Missing null check on user", "detail": "user may be None when logged out.", "suggestion": "", "status": "open", "reason": "", "is_stale": false}, "digest": "f9868d3018715b5eab9055bebce9d2f5", "reported_line": 5, "mark": 1343278413, "followed_to": "f9868d3018715b5eab9055bebce9d2f5", "passed_over": [], "is_missing": false, "marked_ms": 0, "is_unlisted": false}');
INSERT INTO "findings" VALUES(X'6D61696E','1d883db1',X'612E7079',X'5365637572697479','f9868d3018715b5eab9055bebce9d2f5',NULL,'{"type": "KeptFinding", "finding": {"type": "Finding", "id": "1d883db1", "agent": "Security", "severity": "warning", "file": "a.py", "line": 9, "title": "Slow loop", "detail": "", "suggestion": "", "status": "dismissed", "reason": "Runs once", "is_stale": false}, "digest": "f9868d3018715b5eab9055bebce9d2f5", "reported_line": 9, "mark": 1493840937, "followed_to": "f9868d3018715b5eab9055bebce9d2f5", "passed_over": [], "is_missing": false, "marked_ms": 1798312706191, "is_unlisted": false}');
INSERT INTO "findings" VALUES(X'6D61696E','ecddfaf1',X'612E7079',X'5365637572697479','f9868d3018715b5eab9055bebce9d2f5',NULL,'{"type": "KeptFinding", "finding": {"type": "Finding", "id": "ecddfaf1", "agent": "Security", "severity": "info", "file": "a.py", "line": 12, "title": "File is never closed", "detail": "", "suggestion": "Use with.", "status": "open", "reason": "", "is_stale": false}, "digest": "f9868d3018715b5eab9055bebce9d2f5", "reported_line": 12, "mark": 524671665, "followed_to": "f9868d3018715b5eab9055bebce9d2f5", "passed_over": [], "is_missing": false, "marked_ms": 0, "is_unlisted": true}');
CREATE TABLE outlines (digest TEXT PRIMARY KEY, marks BLOB NOT NULL);
INSERT INTO "outlines" VALUES('f9868d3018715b5eab9055bebce9d2f5',X'91651957C8DB5F55FFB19D547AA7D2514DCD105014735652231994531E5EC85829340A59DF0EC11CE864031DB1DA451F86B0871E03A6C81B34CC0A1A6D724C185A188E19675FD2125035101331A1740E');
CREATE TABLE stamps (branch BLOB PRIMARY KEY, stamp TEXT NOT NULL);
INSERT INTO "stamps" VALUES(X'6D61696E','00000000-0000-4000-8000-000000000001');
CREATE INDEX by_file ON findings (path, agent, branch);
CREATE INDEX by_mark ON findings (missing_mark) WHERE missing_mark IS NOT NULL;
COMMIT;
PRAGMA user_version = 1;
