//go:build race

package statemachine

// The thorough run, which is the one that CI makes, also walks further.
const defaultDepth = 10
