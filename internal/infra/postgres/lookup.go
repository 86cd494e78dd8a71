package postgres

// ByTenantAndIDs completes a SELECT from one table, so that it finds the rows of the tenant $1 whose IDs are in $2.
//
// It looks up each in turn. A plan for "tenant = $1 AND id = ANY($2)" that is cached while the table is small uses only
// the tenant to search the index, and goes on reading all the tenant's rows when they are many.
func ByTenantAndIDs(selectFrom string) string {
	return `SELECT found.* FROM (SELECT DISTINCT unnest($2::text[])) wanted (key),
		LATERAL (` + selectFrom + ` WHERE tenant = $1 AND id = wanted.key LIMIT 1) found`
}
