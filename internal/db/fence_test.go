package db

import "testing"

func TestOnlyAStarIsSpecialInAPattern(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"pay_*", "pay_", true},
		{"pay_*", "pay_a\nb", true},
		{"*_ro", "shop_ro", true},
		{"pay_*", "payXa", false},
		{"pay_*", "Pay_a", false},
		{"pay_*", "a\npay_", false},
		{"pay", "pay\n", false},
		{"p.y?[a]", "p.y?[a]", true},
		{"p.y", "pay", false},
		{`a\*`, `a\b`, true},
	} {
		if matches(c.pattern, c.name) != c.want {
			t.Errorf("%q matches %q: want %t", c.pattern, c.name, c.want)
		}
	}
}
