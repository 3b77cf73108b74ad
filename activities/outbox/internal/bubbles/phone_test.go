package bubbles_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/activities/outbox/internal/bubbles"
)

var rewrites = map[string]string{
	"see ![chart](https://x.test/a.png \"t\") now": "see [chart](https://x.test/a.png \"t\") now",
	"![](a_b.png)":                      `[a\_b.png](a_b.png)`,
	"![logo][l]\n\n[l]: a.png":          "[logo][l]\n\n[l]: a.png",
	"[![build](b.svg)](https://x.test)": "[build](https://x.test)",
	"Look!![a](b)":                      "Look! [a](b)",
	"<details>\n![a](b)\n</details>":    "<details>\n[a](b)\n</details>",
	"##### five\r\n> ###### six ##\r\n": "#### five\r\n> #### six ##\r\n",
	"这是*重点*内容，_한글_ and *this*":          "这是重点内容，한글 and *this*",
	"***很重要*** and ***this***":          "**很重要** and ***this***",
	"- *第一行\n  第二行*":                    "- 第一行\n  第二行",
	"*见[文档](a_b_c)*":                    "见[文档](a_b_c)",
	"|a|b|\n|-|-|\n|*甲*|![c](d)|":       "|a|b|\n|-|-|\n|甲|[c](d)|",
}

var untouched = []string{
	"",
	"# 一\n#### 四\n\n**粗** ~~删~~ *it* [链接](a)\n\n---\n\n* 甲\n* 乙\n\n> 引用  \r\n",
	"`![a](b) *中*`\n\n```md\n##### x\n![a](b) *中*\n```\n\n    ![a](b)",
	`\![a](b) \*中\* ![no link] ####### 七 #####`,
	"变量 a_b 和 c_d，文件_名_字",
	"2*3 等于 6，4*5 等于 20",
	"删除*.go和*.ts",
	"|a|b|\n|-|-|\n|*甲|乙*|",
}

func TestForPhoneRewritesOnlyWhatThePhoneCannotShow(t *testing.T) {
	for in, want := range rewrites {
		assert.Equal(t, want, bubbles.ForPhone(in))
	}
	for _, in := range untouched {
		assert.Equal(t, in, bubbles.ForPhone(in))
	}
}

func TestForPhoneLeavesAHugeParagraphAloneAndGoesOn(t *testing.T) {
	huge := strings.Repeat("![a](b) ", 10_000) + "end"
	assert.Equal(t, huge+"\n\n[a](b)", bubbles.ForPhone(huge+"\n\n![a](b)"))
}

func FuzzForPhone(f *testing.F) {
	for in := range rewrites {
		f.Add(in)
	}
	for _, in := range untouched {
		f.Add(in)
	}
	withoutMarkers := strings.NewReplacer("*", "", "_", "", "#", "", " ", "")
	f.Fuzz(func(t *testing.T, in string) {
		out := bubbles.ForPhone(in)
		if utf8.ValidString(in) {
			require.True(t, utf8.ValidString(out))
		}
		if !strings.Contains(in, "![") {
			require.Equal(t, withoutMarkers.Replace(in), withoutMarkers.Replace(out))
		}
	})
}
