package search

// withNames adds to [selectHits] the accounts whose name or email address is the text, and those in which each of its
// words occurs. The fragments narrow them down by an index, and strpos has the last word. The subqueries are
// materialized, so that a limit cannot talk the planner into reading the table in the hope of early matches.
const withNames = `
	WITH wanted AS MATERIALIZED (
		SELECT form, words, ARRAY['tenant ' || $1::text] AS tenant,
			ARRAY(SELECT DISTINCT unnest(search_fragments(word)) FROM unnest(words) word) AS fragments
		FROM search_form($2::text) form, string_to_array(form, ' ') words
	), same_name AS MATERIALIZED (
		SELECT account_id, name = (SELECT form FROM wanted) AS by_name FROM account_names
		WHERE keys @> (SELECT tenant || search_whole(form) FROM wanted) AND (SELECT form <> '' FROM wanted)
	), similar_name AS MATERIALIZED (
		SELECT account_id, strpos(name, (SELECT words[1] FROM wanted)) > 0 AS by_name FROM account_names
		WHERE keys @> (SELECT tenant || fragments FROM wanted) AND (SELECT form <> '' FROM wanted)
			AND 0 < ALL (SELECT strpos(name || ' ' || email, unnest(words)) FROM wanted)
	)`
