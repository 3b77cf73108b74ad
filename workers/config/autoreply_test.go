package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWorkingHours(t *testing.T) {
	for text, want := range map[string][]int{
		"":              {0, 8, 9, 17, 18, 23},
		"09:00-18:00":   {9, 17},
		"9：00 – 24:00":  {9, 17, 18, 23},
		"18:00 - 09:00": {0, 8, 18, 23},
	} {
		var hours Hours
		require.NoError(t, hours.set(text, ""))
		var inside []int
		for _, hour := range []int{0, 8, 9, 17, 18, 23} {
			if hours.Contain(time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC)) {
				inside = append(inside, hour)
			}
		}
		assert.Equal(t, want, inside, text)
	}
	for _, text := range []string{"9-18", "09:00", "09:00-25:00", "09:00-12:00,14:00-18:00"} {
		assert.ErrorContains(t, new(Hours).set(text, ""), "write two times", text)
	}
}
