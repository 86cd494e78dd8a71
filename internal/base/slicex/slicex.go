// Package slicex has what the standard library's slices lacks.
package slicex

// Map returns what convert makes of each item. The result is never nil, which JSON and SQL would both take for null.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Index returns the items by their keys.
func Index[T any, K comparable](items []T, keyOf func(T) K) map[K]T {
	index := make(map[K]T, len(items))
	for _, item := range items {
		index[keyOf(item)] = item
	}
	return index
}

// Rounds returns the first item of each key, then the second of each that has one, and so on, keeping their order.
func Rounds[T any, K comparable](items []T, keyOf func(T) K) (rounds [][]T) {
	seen := make(map[K]int, len(items))
	for _, item := range items {
		key := keyOf(item)
		round := seen[key]
		if seen[key]++; round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], item)
	}
	return rounds
}
