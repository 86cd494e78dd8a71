// Package upgrade shows that a data folder of an earlier build opens whole in this one. Its test needs both programs,
// and is run by `make check-upgrade`.
package upgrade
