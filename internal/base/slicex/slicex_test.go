package slicex_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/slicex"
)

func TestMapKeepsTheOrderAndIsNeverNil(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"3", "1", "2"}, slicex.Map([]int{3, 1, 2}, strconv.Itoa))
	assert.Equal(t, []string{}, slicex.Map(nil, strconv.Itoa))
}

func TestRoundsHaveEachKeyOnce(t *testing.T) {
	t.Parallel()
	lastDigit := func(number int) int { return number % 10 }
	assert.Equal(t, [][]int{{1, 2, 3}, {11, 12}, {21}}, slicex.Rounds([]int{1, 11, 2, 21, 12, 3}, lastDigit))
	assert.Equal(t, map[int]int{1: 11, 2: 2}, slicex.Index([]int{11, 2}, lastDigit))
}
