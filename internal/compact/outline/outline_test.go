package outline_test

import (
	"strings"
	"testing"

	"precis/internal/compact/outline"
	"precis/internal/lab"
)

func TestAPlaceHasTheLabelsThatHoldThere(t *testing.T) {
	for text, want := range map[string]string{
		"# Shops\n## Leeds\nfine\n### Staff\nfine\n## York\nHERE":              "# Shops|## York",
		"[Page 1]\n# Terms\nfine\n[Page 2]\nfine\n[Page 3]\nHERE":              "# Terms|[Page 3]",
		"[Sheet: May]\nname\tsum\na\t1\nb\t2\nc\t3\nHERE\t4\n":                 "[Sheet: May]|name\tsum",
		"name,sum\r\na,1\r\n\"b, c\",2\r\nc,3\r\nHERE,4\r\n":                   "name,sum",
		"name,sum\na,1\nb,2\nc,3\n\nHERE":                                      "",
		"| name | sum |\n| --- | --- |\n| a | 1 |\n| b | 2 |\n| HERE | 3 |\n":  "| name | sum |",
		"Ann Lee: Yes.\nBo: No. And more. HERE\n":                              "Bo:",
		"Ann Lee: Yes.\nHERE\n":                                                "",
		"x <H2> Cast </H2> y <h3>Guests</h3> z <H2> Music </H2> HERE":          "<H2> Music </H2>",
		"ARTICLE IV\n\nfine\n\n4.1 Notice\nfine\n\n4.2 Fees\nHERE":             "ARTICLE IV|4.2 Fees",
		"Shops\n=====\nfine\n\nYork\n----\nHERE":                               "Shops|York",
		"Well, yes, no.\nWell, yes, no.\nWell, yes, no.\nWell, so, on.\nHERE,": "",
	} {
		var labels []string
		for _, label := range outline.Of(text).Over(strings.Index(text, "HERE")) {
			labels = append(labels, strings.TrimSpace(label.In(text)))
		}
		lab.Equal(t, text, strings.Join(labels, "|"), want)
	}
}
