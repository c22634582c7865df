"""The PostgreSQL journal's tables, and the format version that guards them."""

from psycopg import sql

from ramify.journal.store import JournalError
from ramify.services.postgres import Connection

ARTIFACT_LOCK = "hashtext('ramify artifacts'), hashtext(current_schema())"
"""An advisory lock's key. Whoever adds an artifact shares it, and whoever removes one has it alone."""

# The format version is the number of these that have been applied. Only ever add to the end.
_MIGRATIONS = [
    f"""
    CREATE TABLE runs (
        number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        id text COLLATE "C" NOT NULL UNIQUE,
        record text NOT NULL,
        events bigint NOT NULL DEFAULT 0
    );
    CREATE TABLE events (  -- a row is several events, a line each: the kind, a space, and JSON
        run bigint, last bigint, count integer NOT NULL, lines text NOT NULL, PRIMARY KEY (run, last)
    );
    CREATE TABLE writers (  -- only these may add to a run
        run text, name text,
        owner bigint,  -- of the one that claimed the run, the advisory lock that its process holds
        batch bigint NOT NULL DEFAULT 0,  -- its last, so that one sent twice is added once
        PRIMARY KEY (run, name)
    );
    CREATE TABLE artifacts (digest text PRIMARY KEY, content bytea, is_file boolean NOT NULL);
    CREATE TABLE artifact_uses (run bigint, digest text, PRIMARY KEY (run, digest));
    CREATE INDEX ON artifact_uses (digest);
    CREATE TABLE letters (run text, at float8, letter text NOT NULL, PRIMARY KEY (run, at));

    -- The batches come in the order of their runs' ids, so that no two calls wait for each other.
    -- It returns the places of those that it refused.
    CREATE FUNCTION append(
        ids text[], names text[], batches bigint[], uses text[], digests text[], contents bytea[],
        row_batches integer[], row_counts integer[], row_lines text[]
    ) RETURNS integer[] LANGUAGE plpgsql AS $$
    DECLARE
        refused integer[] = '{{}}';
        first_row integer; next_row integer = 1; added integer; run_number bigint; total bigint;
    BEGIN
        IF cardinality(digests) > 0 THEN
            PERFORM pg_advisory_xact_lock_shared({ARTIFACT_LOCK});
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
    """
]
FORMAT_VERSION = len(_MIGRATIONS)


def prepare(connection: Connection, schema: str, shown: str) -> None:
    """Make the tables, or bring them up to date. A role that may only read and write passes if they are."""
    if _version(connection, shown) == FORMAT_VERSION:
        return
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(hashtext('ramify format'), hashtext(%s))", [schema])
        if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [schema]).fetchone():
            connection.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(schema)))
        connection.execute("CREATE TABLE IF NOT EXISTS journal (name text PRIMARY KEY, value text NOT NULL)")
        for migration in _MIGRATIONS[_version(connection, shown) :]:
            connection.execute(migration)
        connection.execute("INSERT INTO journal VALUES ('id', gen_random_uuid()) ON CONFLICT DO NOTHING")
        connection.execute(
            "INSERT INTO journal VALUES ('format', %s) "
            "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            [str(FORMAT_VERSION)],
        )


def _version(connection: Connection, shown: str) -> int:
    if connection.execute("SELECT to_regclass('journal')").fetchone() == (None,):
        return 0
    (version,) = connection.execute("SELECT value::int FROM journal WHERE name = 'format'").fetchone() or [0]
    if version > FORMAT_VERSION:
        raise JournalError(
            f"the journal in {shown} has format {version}, and this Ramify reads formats up to "
            f"{FORMAT_VERSION}. Upgrade Ramify, or name another database."
        )
    return int(version)
