BEGIN TRANSACTION;
CREATE TABLE edges (
    repository TEXT NOT NULL,
    source TEXT NOT NULL,      -- an edge's id is the SHA-256 of these three, so it is not stored
    relation TEXT NOT NULL,    -- IMPORTS, FOUND_IN, VIOLATES, PRODUCED, TOUCHED or AUTHORED
    target TEXT NOT NULL,
    weight BIGINT NOT NULL,    -- a bounded walk follows the heaviest first
    PRIMARY KEY (repository, source, relation, target),
    FOREIGN KEY (repository, source) REFERENCES nodes (repository, id) ON DELETE CASCADE,
    FOREIGN KEY (repository, target) REFERENCES nodes (repository, id) ON DELETE CASCADE
) WITHOUT ROWID;
INSERT INTO "edges" VALUES('default','FINDING:e5f5269c9752','FOUND_IN','FILE:35be85751c16',3);
INSERT INTO "edges" VALUES('default','FINDING:0d0ee04bdd80','FOUND_IN','FILE:35be85751c16',0);
INSERT INTO "edges" VALUES('default','FINDING:93c10d04f25f','FOUND_IN','FILE:35be85751c16',0);
INSERT INTO "edges" VALUES('default','FILE:c2eafa430571','IMPORTS','FILE:35be85751c16',0);
INSERT INTO "edges" VALUES('default','REVIEW:92d33f86a696','TOUCHED','FILE:35be85751c16',1);
INSERT INTO "edges" VALUES('default','REVIEW:bf8fb482858d','TOUCHED','FILE:35be85751c16',1);
INSERT INTO "edges" VALUES('default','REVIEW:bf8fb482858d','PRODUCED','FINDING:0d0ee04bdd80',1);
INSERT INTO "edges" VALUES('default','REVIEW:92d33f86a696','PRODUCED','FINDING:93c10d04f25f',1);
INSERT INTO "edges" VALUES('default','REVIEW:92d33f86a696','PRODUCED','FINDING:e5f5269c9752',0);
INSERT INTO "edges" VALUES('default','REVIEW:bf8fb482858d','PRODUCED','FINDING:e5f5269c9752',0);
INSERT INTO "edges" VALUES('default','AUTHOR:e158e4241793','AUTHORED','REVIEW:92d33f86a696',1);
INSERT INTO "edges" VALUES('default','AUTHOR:9dfc73b808fd','AUTHORED','REVIEW:bf8fb482858d',2);
INSERT INTO "edges" VALUES('default','FINDING:93c10d04f25f','VIOLATES','RULE:0841c4095377',0);
INSERT INTO "edges" VALUES('default','FINDING:e5f5269c9752','VIOLATES','RULE:43fcfebda6d1',3);
INSERT INTO "edges" VALUES('default','FINDING:0d0ee04bdd80','VIOLATES','RULE:81304008fd17',0);
CREATE TABLE migrations (
    version INTEGER NOT NULL PRIMARY KEY  -- one row for each step that has been applied
);
INSERT INTO "migrations" VALUES(1);
CREATE TABLE nodes (
    repository TEXT NOT NULL,  -- several may share a store, and no query crosses from one to another
    id TEXT NOT NULL,          -- the type, a colon, and 12 hex digits of the SHA-256 of "type:key"
    type TEXT NOT NULL,        -- FILE, REVIEW, FINDING, RULE or AUTHOR
    key TEXT NOT NULL,         -- kept whole, so that two keys with one id are noticed
    data TEXT NOT NULL,        -- a JSON object
    revision BIGINT NOT NULL,  -- rises by one with each write, so that a writer notices another
    updated BIGINT NOT NULL,   -- milliseconds since 1970
    PRIMARY KEY (repository, id)
) WITHOUT ROWID;
INSERT INTO "nodes" VALUES('default','AUTHOR:9dfc73b808fd','AUTHOR','bo','{"name":"bo"}',1,1798194146063);
INSERT INTO "nodes" VALUES('default','AUTHOR:e158e4241793','AUTHOR','ann','{"name":"ann"}',1,1798194145723);
INSERT INTO "nodes" VALUES('default','FILE:35be85751c16','FILE','shop/jobs.py','{"commits":3,"authors":1}',2,1798194146216);
INSERT INTO "nodes" VALUES('default','FILE:a4c2478c6c26','FILE','shop/tax.py','{"commits":1,"authors":1}',2,1798194146216);
INSERT INTO "nodes" VALUES('default','FILE:c2eafa430571','FILE','tests/test_jobs.py','{"imports":"ec4c2892aaae3326","commits":1,"authors":1}',2,1798194146216);
INSERT INTO "nodes" VALUES('default','FINDING:0d0ee04bdd80','FINDING','shop/jobs.py:b9e4c58bb5b316e4:1','{"scanner":"review","rule":"Slow on long lists","title":"Slow on long lists","severity":"low","state":"dismissed","paths":["shop/jobs.py"],"line":9,"definition":"total","code":"1832c80be8f68822","category":"speed","reason":"Lists are short","reviews":[2],"brought_by":[2],"commit":"b9c60c359776f4f3d02a72c13c1aba9815d26966","seen":"6fce797c887748b9"}',2,1798194146301);
INSERT INTO "nodes" VALUES('default','FINDING:93c10d04f25f','FINDING','shop/jobs.py:4d090f98293cd2aa:1','{"scanner":"ruff","rule":"F401","title":"`os` imported but unused","severity":"high","state":"fixed","paths":["shop/jobs.py"],"line":1,"definition":"<module>","code":"4600382f04e43869","reviews":[1],"brought_by":[1],"commit":"adb26c6a219c57dec2b4d2e3a38969be1c0365b8","seen":"e367d44869ad44cf"}',2,1798194146069);
INSERT INTO "nodes" VALUES('default','FINDING:e5f5269c9752','FINDING','shop/jobs.py:3a1e8b26a006c893:1','{"scanner":"ruff","rule":"E722","title":"Do not use bare `except`","severity":"high","paths":["shop/jobs.py"],"line":4,"definition":"launch","code":"6c616e1755b92d4b","reviews":[1,2],"commit":"b9c60c359776f4f3d02a72c13c1aba9815d26966","seen":"6fce797c887748b9"}',2,1798194146069);
INSERT INTO "nodes" VALUES('default','REVIEW:92d33f86a696','REVIEW','1','{"head":"b9c60c359776f4f3d02a72c13c1aba9815d26966","verdict":"PASS","pushes":["b7dd89e12b93d311"]}',1,1798194145725);
INSERT INTO "nodes" VALUES('default','REVIEW:bf8fb482858d','REVIEW','2','{"head":"adb26c6a219c57dec2b4d2e3a38969be1c0365b8","verdict":"PASS","pushes":["199ba38a71b2540b"]}',1,1798194146069);
INSERT INTO "nodes" VALUES('default','RULE:0841c4095377','RULE','ruff:f401','{"name":"F401"}',1,1798194145725);
INSERT INTO "nodes" VALUES('default','RULE:43fcfebda6d1','RULE','ruff:e722','{"name":"E722"}',1,1798194145725);
INSERT INTO "nodes" VALUES('default','RULE:81304008fd17','RULE','review:slow on long lists','{"name":"Slow on long lists"}',1,1798194146069);
CREATE TABLE observations (
    repository TEXT NOT NULL,
    node TEXT NOT NULL,
    source TEXT NOT NULL,      -- who says so
    kind TEXT NOT NULL,
    content TEXT NOT NULL,     -- one line of at most 500 characters, never updated
    created BIGINT NOT NULL,   -- milliseconds since 1970
    PRIMARY KEY (repository, node, source, content),
    FOREIGN KEY (repository, node) REFERENCES nodes (repository, id) ON DELETE CASCADE
) WITHOUT ROWID;
INSERT INTO "observations" VALUES('default','FILE:35be85751c16','review','history','PR #1: PASS, 2 findings in this file',1798194145725);
INSERT INTO "observations" VALUES('default','FILE:35be85751c16','review','history','PR #2: PASS, 2 findings in this file',1798194146069);
INSERT INTO "observations" VALUES('default','FINDING:0d0ee04bdd80','person','dismissal','Lists are short',1798194146301);
CREATE INDEX edges_by_target ON edges (repository, target, relation, weight DESC);
COMMIT;
