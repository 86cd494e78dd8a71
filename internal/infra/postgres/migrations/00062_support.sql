-- +goose NO TRANSACTION
-- +goose Up

-- Takes the case, the accents and the commas off a text. It uses no locale, since C knows the case of ASCII only.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION search_form(given text) RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    given := left(given, 255); -- No name is longer, and the cost of its fragments grows with the square.
    IF octet_length(given) > length(given) AND getdatabaseencoding() = 'UTF8' THEN
        given := replace(translate(regexp_replace(normalize(given, NFKD), '[\u0300-\u036f]', '', 'g'),
            'ÆŒØøŁłĐđÐÞĦħıẞ’ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣςΤΥΦΧΨΩАБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯЂЄЅІЈЉЊЋЏҐӘҒҚҢӨҰҮҺ',
            'æœoollddðþhhiß''αβγδεζηθικλμνξοπρσστυφχψωабвгдежзиклмнопрстуфхцчшщъыьэюяђєѕіјљњћџґәғқңөұүһ'), 'ß', 'ss');
        -- The capitals of Armenian lie 48 below its small letters.
        IF given ~ '[\u0531-\u0556]' THEN
            SELECT translate(given, string_agg(chr(capital), ''), string_agg(chr(capital + 48), '')) INTO given
            FROM generate_series(1329, 1366) capital;
        END IF;
    END IF;
    RETURN btrim(regexp_replace(lower(given COLLATE "C"), '[\s,]+', ' ', 'g'));
END $$;
-- +goose StatementEnd

-- The runs of three characters in a word. Outside ASCII they have two, as many Chinese names do. A word that is too
-- short to have one stands for itself.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION search_fragments(word text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    fragments text[];
BEGIN
    FOR place IN 1 .. length(word) - 1 LOOP
        IF octet_length(substr(word, place, 2)) > 2 THEN
            fragments := fragments || substr(word, place, 2);
        ELSIF place < length(word) - 1 THEN
            fragments := fragments || substr(word, place, 3);
        END IF;
    END LOOP;
    RETURN coalesce(fragments, ARRAY[word]);
END $$;
-- +goose StatementEnd

-- What a text is found under as a whole. No fragment has a space, and an index takes no long key.
CREATE OR REPLACE FUNCTION search_whole(form text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN 'whole ' || left(form, 255);

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION search_keys(tenant text, name text, email text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    keys text[] := ARRAY['tenant ' || tenant, search_whole(name), search_whole(email)];
    word text;
BEGIN
    FOREACH word IN ARRAY string_to_array(btrim(name || ' ' || email), ' ') LOOP
        keys := keys || left(word, 1) || left(word, 2) || search_fragments(word);
    END LOOP;
    RETURN keys;
END $$;
-- +goose StatementEnd

-- Accounts' names and email addresses, in their search form. They are kept apart from the accounts, so that no
-- posting writes to this index, even when its page has no room for the new balance.
CREATE TABLE IF NOT EXISTS account_names (
    account_id text COLLATE "C" PRIMARY KEY,
    name       text COLLATE "C" NOT NULL,
    email      text COLLATE "C" NOT NULL,
    keys       text[] COLLATE "C" NOT NULL
);
CREATE INDEX IF NOT EXISTS account_names_by_key ON account_names USING gin (keys) WITH (gin_pending_list_limit = 256);

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION index_account_name() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    new_name  text := search_form(NEW.name);
    new_email text := search_form(coalesce(NEW.contact ->> 'email', ''));
BEGIN
    INSERT INTO account_names VALUES (NEW.id, new_name, new_email, search_keys(NEW.tenant, new_name, new_email))
    ON CONFLICT (account_id) DO UPDATE SET (name, email, keys) = (excluded.name, excluded.email, excluded.keys);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER named AFTER INSERT ON accounts FOR EACH ROW
    WHEN (NEW.name <> '' OR NEW.contact ->> 'email' <> '') EXECUTE FUNCTION index_account_name();
CREATE OR REPLACE TRIGGER renamed AFTER UPDATE OF name, contact ON accounts FOR EACH ROW
    WHEN (NEW.name <> OLD.name OR NEW.contact ->> 'email' IS DISTINCT FROM OLD.contact ->> 'email')
    EXECUTE FUNCTION index_account_name();

-- A row that is there already comes from the triggers, and is the newer.
-- +goose StatementBegin
DO $$
DECLARE
    done text COLLATE "C" := '';
BEGIN
    WHILE done IS NOT NULL LOOP
        WITH batch AS MATERIALIZED (
            SELECT id, tenant, search_form(name) AS name, search_form(coalesce(contact ->> 'email', '')) AS email
            FROM accounts WHERE id > done ORDER BY id LIMIT 2000
        ), indexed AS (
            INSERT INTO account_names SELECT id, name, email, search_keys(tenant, name, email) FROM batch
            WHERE name <> '' OR email <> '' ON CONFLICT DO NOTHING
        )
        SELECT max(id) INTO done FROM batch;
        COMMIT;
    END LOOP;
END $$;
-- +goose StatementEnd

-- Whose forms carry a token. It outlasts its session, so that a form which is sent too late can be kept for them.
CREATE TABLE IF NOT EXISTS form_tokens (
    token_digest bytea PRIMARY KEY,
    operator_id  text COLLATE "C" NOT NULL,
    expires_at   timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS form_tokens_by_expiry ON form_tokens (expires_at);

-- Those forms. Each is encrypted under a key of its own, which only the browser has.
CREATE TABLE IF NOT EXISTS form_drafts (
    key_digest  bytea PRIMARY KEY,
    operator_id text COLLATE "C" NOT NULL,
    fields      text NOT NULL,
    expires_at  timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS form_drafts_by_operator ON form_drafts (operator_id, expires_at);
CREATE INDEX IF NOT EXISTS form_drafts_by_expiry ON form_drafts (expires_at);
