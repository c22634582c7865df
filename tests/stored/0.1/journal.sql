CREATE SCHEMA ramify;
CREATE FUNCTION ramify.append(ids text[], names text[], batches bigint[], uses text[], digests text[], contents bytea[], row_batches integer[], row_counts integer[], row_lines text[]) RETURNS integer[]
    LANGUAGE plpgsql
    AS $$
    DECLARE
        refused integer[] = '{}';
        first_row integer; next_row integer = 1; added integer; run_number bigint; total bigint;
    BEGIN
        IF cardinality(digests) > 0 THEN
            PERFORM pg_advisory_xact_lock_shared(hashtext('ramify artifacts'), hashtext(current_schema()));
            INSERT INTO artifacts SELECT *, false FROM unnest(digests, contents) ORDER BY 1
            ON CONFLICT DO NOTHING;
            UPDATE artifacts SET content = given.content
            FROM unnest(digests, contents) AS given (digest, content)
            WHERE artifacts.digest = given.digest AND artifacts.content IS NULL;
        END IF;
        FOR i IN 1 .. cardinality(ids) LOOP
            first_row = next_row; added = 0;
            WHILE row_batches[next_row] = i LOOP
                added = added + row_counts[next_row]; next_row = next_row + 1;
            END LOOP;
            UPDATE writers SET batch = batches[i]
            WHERE run = ids[i] AND name = names[i] AND batch < batches[i];
            IF NOT FOUND THEN
                IF NOT EXISTS (SELECT FROM writers WHERE run = ids[i] AND name = names[i]) THEN
                    refused = refused || i;
                END IF;
                CONTINUE;
            END IF;
            UPDATE runs SET events = events + added WHERE id = ids[i]
            RETURNING number, events - added INTO run_number, total;
            IF NOT FOUND THEN refused = refused || i; CONTINUE; END IF;
            FOR j IN first_row .. next_row - 1 LOOP
                total = total + row_counts[j];
                INSERT INTO events VALUES (run_number, total, row_counts[j], row_lines[j]);
            END LOOP;
            IF uses[i] <> '' THEN
                INSERT INTO artifact_uses SELECT run_number, unnest(string_to_array(uses[i], ' '))
                ON CONFLICT DO NOTHING;
            END IF;
        END LOOP;
        RETURN refused;
    END $$;
CREATE TABLE ramify.artifact_uses (
    run bigint NOT NULL,
    digest text NOT NULL
);
CREATE TABLE ramify.artifacts (
    digest text NOT NULL,
    content bytea,
    is_file boolean NOT NULL
);
CREATE TABLE ramify.events (
    run bigint NOT NULL,
    last bigint NOT NULL,
    count integer NOT NULL,
    lines text NOT NULL
);
CREATE TABLE ramify.journal (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE ramify.letters (
    run text NOT NULL,
    at double precision NOT NULL,
    letter text NOT NULL
);
CREATE TABLE ramify.runs (
    number bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL,
    events bigint DEFAULT 0 NOT NULL
);
ALTER TABLE ramify.runs ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME ramify.runs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE ramify.writers (
    run text NOT NULL,
    name text NOT NULL,
    owner bigint,
    batch bigint DEFAULT 0 NOT NULL
);
INSERT INTO ramify.artifact_uses VALUES (1, '766909b08211ab5fc19c4d0d013c20bc7dbfa7f515c411b29a8f739773240f4a');
INSERT INTO ramify.artifact_uses VALUES (1, 'cf3086327c8f46af4e4f35267717e57a5731dfc0726727ec76f65f5f4454f776');
INSERT INTO ramify.artifact_uses VALUES (1, 'a205d8921a4dd492e39e8e2f1bc1263660d5dd92bc8497afca46cb91750bd94b');
INSERT INTO ramify.artifact_uses VALUES (1, '9899d6f30fe54d7a3e32896452d4fa51ad722eb864872d24739775d496bd0c8e');
INSERT INTO ramify.artifacts VALUES ('766909b08211ab5fc19c4d0d013c20bc7dbfa7f515c411b29a8f739773240f4a', '\x22486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f2022', false);
INSERT INTO ramify.artifacts VALUES ('cf3086327c8f46af4e4f35267717e57a5731dfc0726727ec76f65f5f4454f776', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a22486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20227d', false);
INSERT INTO ramify.artifacts VALUES ('a205d8921a4dd492e39e8e2f1bc1263660d5dd92bc8497afca46cb91750bd94b', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a22486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f20486f77206d616e79206974656d732068617320412d313f205c6e5c6e416e206561726c69657220616e73776572207761732072656a65637465643a206e6f742061206e756d6265725c6e4769766520616e20616e7377657220776974686f75742074686174206661756c742e227d', false);
INSERT INTO ramify.artifacts VALUES ('9899d6f30fe54d7a3e32896452d4fa51ad722eb864872d24739775d496bd0c8e', NULL, true);
INSERT INTO ramify.events VALUES (1, 2, 2, 'RunStarted {"at":1798688296.4263334,"run":"92ccd73983","limits":{"tokens":10000000,"calls":250000,"depth":64,"nodes":1000000}}
SettingChosen {"at":1798688296.426351,"name":"model","value":"scripted"}');
INSERT INTO ramify.events VALUES (1, 6, 4, 'StepStarted {"at":1798688296.4289398,"step":"13166d56c1007eb99a0c4d05","parent":null,"attempt":1,"kind":"task","name":"desk","fingerprint":"08c4948f1ebf0b42","inputs":{"order":"\"A-1\""}}
StepStarted {"at":1798688296.4292483,"step":"261516c088b5cf97db5d9f35","parent":"13166d56c1007eb99a0c4d05","attempt":1,"kind":"task","name":"count","fingerprint":"a0223a0fb12ad9ee","inputs":{"question":"artifact:766909b08211ab5fc19c4d0d013c20bc7dbfa7f515c411b29a8f739773240f4a"}}
StepStarted {"at":1798688296.4295797,"step":"d7e613def2c5e034b7964ae2","parent":"261516c088b5cf97db5d9f35","attempt":1,"kind":"model","name":"generate","fingerprint":"scripted","inputs":{"message 0":"artifact:cf3086327c8f46af4e4f35267717e57a5731dfc0726727ec76f65f5f4454f776","settings":"{}"}}
StepFinished {"at":1798688296.429781,"step":"d7e613def2c5e034b7964ae2","output":"{\"message\":{\"role\":\"assistant\",\"content\":\"a few\"},\"usage\":{\"input_tokens\":120,\"output_tokens\":2,\"cached_tokens\":0,\"cost\":0.0}}","usage":{"calls":1,"tokens":122,"input_tokens":120,"output_tokens":2},"relied_on":{},"checks":{}}');
INSERT INTO ramify.events VALUES (1, 7, 1, 'AttemptFailed {"at":1798688296.4398577,"step":"261516c088b5cf97db5d9f35","attempt":1,"reason":"not a number","rejected":true,"relied_on":{"model":"scripted"}}');
INSERT INTO ramify.events VALUES (1, 9, 2, 'StepStarted {"at":1798688296.4424086,"step":"765885fbd42a12a2ef1c5fd2","parent":"261516c088b5cf97db5d9f35","attempt":2,"kind":"model","name":"generate","fingerprint":"scripted","inputs":{"message 0":"artifact:a205d8921a4dd492e39e8e2f1bc1263660d5dd92bc8497afca46cb91750bd94b","settings":"{}"}}
StepFinished {"at":1798688296.4426804,"step":"765885fbd42a12a2ef1c5fd2","output":"{\"message\":{\"role\":\"assistant\",\"content\":\"3\"},\"usage\":{\"input_tokens\":141,\"output_tokens\":1,\"cached_tokens\":0,\"cost\":0.0}}","usage":{"calls":1,"tokens":142,"input_tokens":141,"output_tokens":1},"relied_on":{},"checks":{}}');
INSERT INTO ramify.events VALUES (1, 10, 1, 'StepFinished {"at":1798688296.4456062,"step":"261516c088b5cf97db5d9f35","output":"\"3\"","usage":{},"relied_on":{"model":"scripted"},"checks":{"is_a_number":""}}');
INSERT INTO ramify.events VALUES (1, 12, 2, 'StepStarted {"at":1798688296.4481845,"step":"bcc352b0ea5f689a667bf36a","parent":"13166d56c1007eb99a0c4d05","attempt":1,"kind":"tool","name":"pay","fingerprint":"b276eac384aecb04","inputs":{"order":"\"A-1\""}}
Observed {"at":1798688296.4483943,"key":"once 71a139c891641e5722fbf003","value":"{\"tool\": \"pay\", \"call\": \"pay(order=\\\"A-1\\\")\", \"attempts\": {\"13166d56c1007eb99a0c4d05\": 1}, \"tries\": 1, \"result\": null, \"refused\": false}"}');
INSERT INTO ramify.events VALUES (1, 13, 1, 'Observed {"at":1798688296.4609528,"key":"once 71a139c891641e5722fbf003","value":"{\"tool\": \"pay\", \"call\": \"pay(order=\\\"A-1\\\")\", \"attempts\": {\"13166d56c1007eb99a0c4d05\": 1}, \"tries\": 1, \"result\": \"{\\\"name\\\":\\\"receipt.txt\\\",\\\"digest\\\":\\\"9899d6f30fe54d7a3e32896452d4fa51ad722eb864872d24739775d496bd0c8e\\\",\\\"size\\\":320000}\", \"refused\": false}"}');
INSERT INTO ramify.events VALUES (1, 14, 1, 'StepFinished {"at":1798688296.464139,"step":"bcc352b0ea5f689a667bf36a","output":"{\"name\":\"receipt.txt\",\"digest\":\"9899d6f30fe54d7a3e32896452d4fa51ad722eb864872d24739775d496bd0c8e\",\"size\":320000}","usage":{},"relied_on":{},"checks":{}}');
INSERT INTO ramify.events VALUES (1, 16, 2, 'Observed {"at":1798688296.4671197,"key":"bf61904fe5e8f975d7e2c259","value":"2026-12-31T03:38:16.467062+00:00"}
StepStarted {"at":1798688296.4678392,"step":"20d24d1a0d8b71913e10ec97","parent":"13166d56c1007eb99a0c4d05","attempt":1,"kind":"question","name":"question","fingerprint":"437640b0699e9d70","inputs":{"text":"\"Close it?\"","options":"[]","person":"false"}}');
INSERT INTO ramify.events VALUES (1, 18, 2, 'StepCancelled {"at":1798688296.490461,"step":"20d24d1a0d8b71913e10ec97","usage":{}}
StepCancelled {"at":1798688296.4908328,"step":"13166d56c1007eb99a0c4d05","usage":{}}');
INSERT INTO ramify.events VALUES (1, 19, 1, 'RunEnded {"at":1798688296.4919987,"status":"paused","usage":{"seconds":0.06564639099997294,"nodes":3,"calls":2,"tokens":264,"input_tokens":261,"output_tokens":3},"output":null,"error":null,"pauses":{"q-20d24d1a":"desk asks: Close it?"}}');
INSERT INTO ramify.journal VALUES ('id', '21fd78ab-e256-47da-8db4-85ba5497a79c');
INSERT INTO ramify.journal VALUES ('format', '1');
INSERT INTO ramify.journal VALUES ('artifacts', '/tmp/samplesl2q2a2xv/shared');
INSERT INTO ramify.runs OVERRIDING SYSTEM VALUE VALUES (1, '92ccd73983', '{"id": "92ccd73983", "created": 1798688296.2074964, "task": "desk", "entry": {"module": "__main__", "name": "desk", "file": "/tmp/samplesl2q2a2xv/desk.py", "package": null}, "folder": "/tmp/samplesl2q2a2xv", "inputs": {"order": "\"A-1\""}, "labels": {}, "first_of_line": null}', 19);
SELECT pg_catalog.setval('ramify.runs_number_seq', 1, true);
ALTER TABLE ONLY ramify.artifact_uses
    ADD CONSTRAINT artifact_uses_pkey PRIMARY KEY (run, digest);
ALTER TABLE ONLY ramify.artifacts
    ADD CONSTRAINT artifacts_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY ramify.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (run, last);
ALTER TABLE ONLY ramify.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (name);
ALTER TABLE ONLY ramify.letters
    ADD CONSTRAINT letters_pkey PRIMARY KEY (run, at);
ALTER TABLE ONLY ramify.runs
    ADD CONSTRAINT runs_id_key UNIQUE (id);
ALTER TABLE ONLY ramify.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (number);
ALTER TABLE ONLY ramify.writers
    ADD CONSTRAINT writers_pkey PRIMARY KEY (run, name);
CREATE INDEX artifact_uses_digest_idx ON ramify.artifact_uses USING btree (digest);
