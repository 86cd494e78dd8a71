//go:build !race

package statemachine

const defaultDepth = 8
