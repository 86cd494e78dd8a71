package verify

// captureRules hold for payments that are authorized before they are taken.
var captureRules = []rule{
	{name: "payment_capture", query: `
		SELECT o.id, CASE
			WHEN o.kind <> 'payment' THEN format('a %s cannot have an authorization', o.kind)
			WHEN capture < 0 OR let_go < 0 THEN format('it captures %s, and lets %s go', capture, let_go)
			WHEN let_go > 0 AND NOT (manual AND o.status IN ('paid', 'settled', 'refunded'))
				THEN format('%s is taken off its amount, though no part of it was captured on request', let_go)
			WHEN capture > 0 AND o.authorized ->> 'at' IS NULL THEN 'it has a capture, but was never authorized'
			WHEN EXISTS (SELECT FROM breaks WHERE order_id = o.id AND kind = 'amount_mismatch') THEN NULL
			WHEN capture > o.amount + let_go
				THEN format('it captures %s, though only %s was authorized', capture, o.amount + let_go)
			WHEN capture NOT IN (0, o.amount) AND o.status IN ('paid', 'settled', 'refunded')
				THEN format('it was to capture %s, but is booked for %s with no break', capture, o.amount)
		END
		FROM orders o, LATERAL (
			SELECT o.authorized -> 'manual' IS NOT DISTINCT FROM 'true',
				CASE WHEN jsonb_typeof(o.authorized -> 'capture') = 'number'
					THEN (o.authorized -> 'capture')::numeric ELSE 0 END,
				CASE WHEN jsonb_typeof(o.authorized -> 'let_go') = 'number'
					THEN (o.authorized -> 'let_go')::numeric ELSE 0 END
		) AS held (manual, capture, let_go)
		WHERE jsonb_typeof(o.authorized) = 'object'`},
}
