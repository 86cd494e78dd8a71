package workflows

import (
	"encoding/json"
	"slices"

	"go.temporal.io/sdk/temporal"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/payments/orders"
)

// The search attributes by which operators find workflows.
var (
	TenantAttribute         = temporal.NewSearchAttributeKeyKeyword("PayloomTenant")
	ChannelAttribute        = temporal.NewSearchAttributeKeyKeyword("PayloomChannel")
	ReferenceAttribute      = temporal.NewSearchAttributeKeyKeyword("PayloomReference")
	StatusAttribute         = temporal.NewSearchAttributeKeyKeyword("PayloomStatus")
	FailureCodeAttribute    = temporal.NewSearchAttributeKeyKeyword("PayloomFailureCode")
	CurrencyAttribute       = temporal.NewSearchAttributeKeyKeyword("PayloomCurrency")
	AmountAttribute         = temporal.NewSearchAttributeKeyInt64("PayloomAmountMinor")
	NeedsAttentionAttribute = temporal.NewSearchAttributeKeyBool("PayloomNeedsAttention")
	OrdersAttribute         = temporal.NewSearchAttributeKeyKeywordList("PayloomOrders")
	VersionAttribute        = temporal.NewSearchAttributeKeyInt64("PayloomWorkflowVersion")
)

// SearchAttributes is all of those.
var SearchAttributes = []temporal.SearchAttributeKey{
	TenantAttribute, ChannelAttribute, ReferenceAttribute, StatusAttribute, FailureCodeAttribute, CurrencyAttribute,
	AmountAttribute, NeedsAttentionAttribute, OrdersAttribute, VersionAttribute,
}

// Labels returns the search attributes that any workflow starts with.
func Labels(tenant id.Tenant, channel, reference string) temporal.SearchAttributes {
	return temporal.NewSearchAttributes(labels(tenant, channel, reference)...)
}

func labels(tenant id.Tenant, channel, reference string) []temporal.SearchAttributeUpdate {
	always := []temporal.SearchAttributeUpdate{
		VersionAttribute.ValueSet(Version), TenantAttribute.ValueSet(string(tenant)),
	}
	return slices.Concat(always, keyword(ChannelAttribute, channel), keyword(ReferenceAttribute, reference))
}

// OrderLabels returns those that an order's run starts with.
func OrderLabels(order orders.Ticket) temporal.SearchAttributes {
	return temporal.NewSearchAttributes(append(
		slices.Concat(labels(order.Tenant, "", order.Reference), progressLabels(order.Progress)),
		OrdersAttribute.ValueSet(namesOf(order)),
		CurrencyAttribute.ValueSet(string(order.Amount.Currency)),
		AmountAttribute.ValueSet(order.Amount.Minor),
	)...)
}

// SliceLabels returns those of a shared run.
func SliceLabels(slice []orders.Ticket) temporal.SearchAttributes {
	return temporal.NewSearchAttributes(append(labels(slice[0].Tenant, slice[0].Progress.Channel, ""),
		OrdersAttribute.ValueSet(slices.Concat(slicex.Map(slice, namesOf)...)))...)
}

func namesOf(order orders.Ticket) []string {
	if order.Reference == "" {
		return []string{order.Order.String()}
	}
	return []string{order.Order.String(), order.Reference}
}

// DefaultAttributeSize is the most bytes that Temporal takes in one search attribute, unless it is told otherwise.
// That size bounds a slice, since each of its orders must be found by its ID and its reference.
const DefaultAttributeSize = 2048

// ListSize returns the most bytes that an order takes of those.
func ListSize(order orders.Ticket) int {
	list, _ := json.Marshal(namesOf(order)) // Strings always can be.
	return len(list)
}

// progressLabels returns those that a run keeps up to date.
func progressLabels(progress orders.Progress) []temporal.SearchAttributeUpdate {
	always := []temporal.SearchAttributeUpdate{
		VersionAttribute.ValueSet(Version),
		StatusAttribute.ValueSet(string(progress.Status)),
		NeedsAttentionAttribute.ValueSet(progress.NeedsAttention),
	}
	return slices.Concat(always,
		keyword(FailureCodeAttribute, string(progress.FailureCode)), keyword(ChannelAttribute, progress.Channel))
}

// keyword sets nothing if the value is empty.
func keyword(key temporal.SearchAttributeKeyKeyword, value string) []temporal.SearchAttributeUpdate {
	if value == "" {
		return nil
	}
	return []temporal.SearchAttributeUpdate{key.ValueSet(value)}
}
