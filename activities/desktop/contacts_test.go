package desktop_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/activities/desktop"
	"github.com/wxflow/wxflow/ops/desktopsim"
)

func TestResolve(t *testing.T) {
	sim, store := setup(t)
	for _, c := range []desktopsim.Contact{
		{Username: li, Remark: "李雷", Nickname: "李雷雷"},
		{Username: "a", Remark: "小王"}, {Username: "b", Remark: "小王"},
		{Username: "c", Remark: "张三"}, {Username: "d", Remark: "张三丰"},
		{Username: "e", Remark: "Amy"}, {Username: "f", Nickname: "ＡＭ\u200bＹ Chen", Stranger: true},
		{Username: "g", Remark: "han mei"}, {Username: "h", Nickname: "韩梅", Pinyin: "hanmei"},
		{Username: "i", Remark: "bob"}, {Username: "j", Alias: "bob_88"},
		{Username: "k", Remark: "老赵"}, {Username: "1@chatroom", Nickname: "老赵的球队"},
		{Username: "2@chatroom", Remark: "家人"}, {Username: "gh_1", Remark: "快递"},
		{Username: "l", Remark: "旧友", Deleted: true}, {Username: "m", Remark: "路人", Stranger: true},
		{Username: desktopsim.Owner, Remark: "自己"},
	} {
		require.NoError(t, sim.SetContact(c))
	}
	contact, err := store.Resolve(t.Context(), "李雷")
	require.NoError(t, err)
	assert.Equal(t, desktop.Contact{Remark: "李雷", Username: li}, contact)

	for want, remarks := range map[error][]string{
		desktop.ErrNoContact:       {"", " ", "李", "李雷\n", "韩梅", "旧友", "%"},
		desktop.ErrSeveralContacts: {"小王"},
		desktop.ErrConfusable:      {"张三", "Amy", "han mei", "bob", "老赵"},
		desktop.ErrNotAFriend:      {"家人", "老赵的球队", "快递", "路人", "自己"},
	} {
		for _, remark := range remarks {
			_, err := store.Resolve(t.Context(), remark)
			assert.ErrorIs(t, err, want, "%q", remark)
		}
	}
}

func TestVerifyNoticesEveryChange(t *testing.T) {
	for name, changes := range map[string][]desktopsim.Contact{
		"remark changed":  {{Username: li, Remark: "雷哥"}},
		"remark moved":    {{Username: li, Remark: "雷哥"}, {Username: wang, Remark: "李雷"}},
		"similar name":    {{Username: wang, Nickname: "李雷的妈妈"}},
		"contact deleted": {{Username: li, Remark: "李雷", Deleted: true}},
	} {
		t.Run(name, func(t *testing.T) {
			sim, store := setup(t)
			pinned := desktop.Contact{Remark: "李雷", Username: li}
			require.NoError(t, sim.SetContact(desktopsim.Contact{Username: li, Remark: "李雷"}))
			require.NoError(t, store.Verify(t.Context(), pinned))
			for _, c := range changes {
				require.NoError(t, sim.SetContact(c))
			}
			assert.ErrorIs(t, store.Verify(t.Context(), pinned), desktop.ErrContactChanged)
		})
	}
}
