package desktop

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const testAccount account = "li_lei_9f2c"

var withKey = strings.NewReplacer("KEY", strings.Repeat("aB", 32), "SALT", strings.Repeat("0", 32), "OTHER", strings.Repeat("1", 64))

var keyForms = map[string]string{
	"bare":         "KEY \n",
	"prefixed":     "0xKEY",
	"with salt":    "x'KEYSALT'",
	"json objects": `{"_db_dir": 1, "message/message_0.db": {"enc_key": "KEY", "salt": "SALT"}, "message/message_1.db": "OTHER"}`,
	"json strings": "{\n" + `"message\\message_0.db": "KEY"` + "\n}",
	"account key":  "[accounts.other_0000]\ndata_key = \"OTHER\"\n[accounts.li_lei_9f2c]\ndata_key = \"KEY\"\nextracted_at = 2026-01-01T00:00:00Z\n",
	"file keys":    "[accounts.li_lei]\ndata_key = \"\"\n[[accounts.li_lei.enc_keys]]\nenc_key = \"KEY\"\nsalt = \"SALT\"\n",
}

func TestKeyFileForms(t *testing.T) {
	for name, form := range keyForms {
		text := withKey.Replace(form)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), utf16} {
			path := filepath.Join(t.TempDir(), "keys")
			require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
			keys, err := loadKeys(path, testAccount)
			require.NoError(t, err, name)
			found := keys.forFile("message/message_0.db")
			require.Len(t, found, 1, name)
			assert.Equal(t, strings.Repeat("\xab", 32), string(found[0].Secret[:]), name)
			assert.Equal(t, name != "file keys", found[0].Derive, name)
		}
	}
}

func TestBadKeyFilesAreExplainedWithoutTheKey(t *testing.T) {
	for text, want := range map[string]string{
		"\n":                                     "holds no key",
		"// keys\n{}":                            "neither JSON nor",
		"{}":                                     "holds no key",
		"KEY0":                                   "not 64 hex digits",
		"{\n\"a.db\": KEY}":                      "line 2",
		`{"a.db": "KEY0"}`:                       "the key for a.db",
		`{"a.db": ["KEY"]}`:                      "the entry for a.db",
		`{"KEY": "a.db"}`:                        "not named after a database",
		"[accounts.li_lei]\ndata_key = KEY":      "line 2",
		"[accounts.someone]\ndata_key = \"KEY\"": "no [accounts.li_lei_9f2c]",
	} {
		_, err := parseKeys(withKey.Replace(text), testAccount)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "aBaB")
	}
}

func FuzzParseKeys(f *testing.F) {
	for _, form := range keyForms {
		f.Add(withKey.Replace(form))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if keys, err := parseKeys(text, testAccount); err == nil {
			require.Positive(t, len(keys.byFile)+len(keys.anyFile))
		}
	})
}

func FuzzClassify(f *testing.F) {
	f.Add([]byte("你好"), false)
	f.Add([]byte("<msg><appmsg><title>好</title></appmsg></msg>"), true)
	f.Add(zstdMagic, false)
	f.Fuzz(func(t *testing.T, content []byte, quoted bool) {
		r := row{localType: typeText, sender: "li", content: content}
		if quoted {
			r.localType = typeQuote
		}
		kind, text := r.classify("li", testAccount)
		require.Equal(t, kind == KindText, text != "")
		require.True(t, utf8.ValidString(text))
	})
}
