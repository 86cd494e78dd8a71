-- +goose Up

-- A partition is named for the month in which it starts, and ends where the next one starts.
-- The first has no start and the last has no end, so every row has a place.
CREATE VIEW partitions AS
SELECT parent.relname::text AS parent, child.relname::text AS name, starts,
    lead(starts) OVER (PARTITION BY parent.oid ORDER BY starts NULLS FIRST) AS ends
FROM pg_inherits
JOIN pg_class parent ON parent.oid = inhparent
JOIN pg_class child ON child.oid = inhrelid,
    to_date(substring(child.relname FROM '[0-9]{4}_[0-9]{2}$'), 'YYYY_MM') AS starts
WHERE parent.relkind = 'p' AND pg_table_is_visible(parent.oid);

-- A partition inherits neither grants nor statement triggers. Without the triggers, a statement that names
-- a partition could change the books. Without the grants, a backup could not read it.
-- +goose StatementBegin
CREATE FUNCTION copy_table_guards(source regclass, target regclass) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    step text;
BEGIN
    EXECUTE format('ALTER TABLE %s OWNER TO %s', target, (SELECT relowner::regrole FROM pg_class WHERE oid = source));
    FOR step IN
        SELECT regexp_replace(pg_get_triggerdef(oid), '^CREATE (.*?) ON \S+? ',
                format('CREATE OR REPLACE \1 ON %s ', target))
            || CASE tgenabled WHEN 'A' THEN format('; ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', target, tgname)
                ELSE '' END
        FROM pg_trigger WHERE tgrelid = source AND NOT tgisinternal AND tgtype & 1 = 0 -- Bit 0 marks a row trigger.
        UNION ALL
        SELECT format('GRANT %s ON %s TO %s %s', privilege_type, target,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
            CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
        FROM pg_class, aclexplode(relacl) WHERE oid = source AND grantee <> relowner
    LOOP
        EXECUTE step;
    END LOOP;
END $$;
-- +goose StatementEnd

-- Puts a partitioned table in a table's place, and makes that its only partition. The partition has no bounds
-- and keeps its indexes, so no row is read, and the lock is as short for a large table as for an empty one.
-- +goose StatementBegin
CREATE FUNCTION partition_table(parent text, key text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    original regclass := parent;
    first text := parent || '_first';
    steps text[];
    step text;
    obstacles text;
BEGIN
    IF (SELECT relkind FROM pg_class WHERE oid = original) = 'p' THEN
        RETURN;
    END IF;
    -- These would follow the renamed table, and so miss the rows of later partitions.
    SELECT string_agg(name, ', ') INTO obstacles FROM (
        SELECT 'the materialized view ' || ev_class::regclass
        FROM pg_depend JOIN pg_rewrite r ON r.oid = objid JOIN pg_class c ON c.oid = ev_class
        WHERE classid = 'pg_rewrite'::regclass AND refobjid = original AND relkind = 'm'
        UNION SELECT format('the foreign key %I of %s', conname, conrelid::regclass)
        FROM pg_constraint WHERE confrelid = original
        UNION SELECT format('its place in the publication %I', pubname)
        FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = original
    ) AS found (name);
    IF obstacles IS NOT NULL THEN
        RAISE 'to partition %, drop %, migrate again, and then restore what you dropped', parent, obstacles;
    END IF;
    -- No traffic queues behind the first lock, which waits until autovacuum has made way.
    SET LOCAL lock_timeout = '10s';
    EXECUTE format('LOCK TABLE %I IN SHARE UPDATE EXCLUSIVE MODE', parent);
    SET LOCAL lock_timeout = '250ms';
    EXECUTE format('LOCK TABLE %I IN ACCESS EXCLUSIVE MODE', parent);

    -- Definitions are read before the renaming, so they name the table that takes this one's place.
    steps := ARRAY(
        SELECT format('ALTER INDEX %I RENAME TO %I', relname,
            regexp_replace(relname, '^(' || parent || '_)?', first || '_'))
        FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = original
    ) || ARRAY(
        SELECT format('ALTER TABLE %I ADD CONSTRAINT %I %s', parent, conname, pg_get_constraintdef(oid))
        FROM pg_constraint WHERE conrelid = original AND contype IN ('p', 'f')
    ) || ARRAY(
        SELECT pg_get_indexdef(indexrelid)
        FROM pg_index WHERE indrelid = original AND indisvalid AND NOT indisunique ORDER BY indexrelid
    ) || ARRAY(
        SELECT format('DROP TRIGGER %I ON %I; %s', tgname, first, pg_get_triggerdef(oid))
        FROM pg_trigger WHERE tgrelid = original AND NOT tgisinternal AND tgtype & 1 = 1
    ) || ARRAY(
        SELECT DISTINCT format('CREATE OR REPLACE VIEW %s %s AS %s', ev_class::regclass,
            'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(ev_class))
        FROM pg_depend JOIN pg_rewrite r ON r.oid = objid JOIN pg_class c ON c.oid = ev_class
        WHERE classid = 'pg_rewrite'::regclass AND refobjid = original AND relkind = 'v'
    );
    EXECUTE format('ALTER TABLE %I RENAME TO %I', parent, first);
    EXECUTE format('CREATE TABLE %I (LIKE %I INCLUDING ALL EXCLUDING INDEXES) PARTITION BY RANGE (%I)',
        parent, first, key);
    FOREACH step IN ARRAY steps LOOP
        EXECUTE step;
    END LOOP;
    PERFORM copy_table_guards(original, parent::regclass);
    EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (MINVALUE) TO (MAXVALUE)', parent, first);
END $$;
-- +goose StatementEnd
