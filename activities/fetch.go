package activities

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/activities/wechat"
)

// ownFolder is where, in a project, received files go. Scripts know it from pi-wx.
const ownFolder = ".pi-weixin"

// attachment is a file that came with a message, or with the one it quotes.
type attachment struct {
	wechat.Media
	user, message, fileName string
}

func attachmentsOf(tx *ledger.Tx, messages []string) (attachments []attachment) {
	for _, id := range messages {
		message, _ := tx.Message(id)
		media := message.Media
		if message.Quote != nil {
			_, quotedMedia := quoted(tx, message)
			media = append(media, quotedMedia...)
		}
		var names []string
		for i, file := range media {
			name := safeName(file)
			if slices.Contains(names, name) {
				name = fmt.Sprintf("%d-%s", i+1, name)
			}
			names = append(names, name)
			attachments = append(attachments, attachment{Media: file, user: message.Origin.User, message: message.WeChatID, fileName: name})
		}
	}
	return attachments
}

// safeName keeps as much of the sender's name for a file as can be one path element.
func safeName(file wechat.Media) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '_'
		}
		return r
	}, file.Name[strings.LastIndexAny(file.Name, `/\`)+1:])
	const longest = 200 // bytes; file systems allow 255
	if len(name) > longest {
		name = strings.ToValidUTF8(name[:longest-20]+name[len(name)-20:], "")
	}
	switch {
	case strings.Trim(name, ". ") != "":
		return name
	case file.Kind == wechat.Video:
		return "video.mp4"
	}
	return string(file.Kind)
}

// place is the folder that the file must stay inside, and its path there. Pictures go to the model, not into the project.
func (a attachment) place(cwd, pictures string) (root, path string) {
	if a.Kind == wechat.Image {
		return pictures, filepath.Join(a.message, a.fileName)
	}
	return cwd, filepath.Join(ownFolder, "inbox", a.message, a.fileName)
}

func (a attachment) path(cwd, pictures string) string { return filepath.Join(a.place(cwd, pictures)) }

// Miss is a file that could not be fetched.
type Miss struct {
	Name     string `json:"name"`
	Picture  bool   `json:"picture,omitempty"`
	TooLarge bool   `json:"tooLarge,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

// Fetched lists the misses, and says whether anything is left to tell the agent.
type Fetched struct {
	Misses []Miss `json:"misses,omitempty"`
	Empty  bool   `json:"empty,omitempty"`
}

// Fetch downloads the files of a turn's messages.
func (b *Bridge) Fetch(ctx context.Context, id string) (fetched Fetched, err error) {
	ctx, stop := KeepAlive(ctx)
	defer stop()
	var turn ledger.Turn
	var attachments []attachment
	worded := false
	if err := b.Ledger.Read(func(tx *ledger.Tx) {
		if turn, _ = tx.Turn(id); turn.Running() {
			attachments = attachmentsOf(tx, turn.Job.Messages)
		}
		for _, id := range turn.Job.Messages {
			message, _ := tx.Message(id)
			worded = worded || message.Words() != ""
		}
	}); err != nil {
		return Fetched{}, err
	}
	roster := b.Roster()
	if slices.ContainsFunc(attachments, func(file attachment) bool { return file.Kind != wechat.Image }) {
		if err := ignoreOwnFolder(roster.Projects[turn.Project].Cwd); err != nil { // no reason to lose the file
			b.Log.Warn().Err(err).Str("turn", id).Msg("the project's .gitignore cannot be changed; add " + ownFolder + "/ to it by hand")
		}
	}
	for _, file := range attachments {
		root, path := file.place(roster.Projects[turn.Project].Cwd, filepath.Join(b.Downloads, id))
		if err := save(ctx, roster.Accounts[file.user].Client, file.Media, root, path); err != nil {
			fetched.Misses = append(fetched.Misses, Miss{
				Name: file.fileName, Picture: file.Kind == wechat.Image, TooLarge: errors.Is(err, wechat.ErrTooLarge), Detail: clip(err.Error()),
			})
		}
	}
	fetched.Empty = !worded && len(fetched.Misses) == len(attachments)
	return fetched, ctx.Err()
}

// save shows the file under its name only when it is whole. No name and no symbolic link can lead it out of the folder.
func save(ctx context.Context, client *wechat.Client, media wechat.Media, folder, path string) error {
	if client == nil {
		return wechat.ErrLoginNeeded
	}
	if media.Kind == wechat.Image {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Stat(path); err == nil {
		return nil
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial := filepath.Dir(path) + ".partial" // beside the folder, where no sender's name can meet it
	for attempt := 1; ; attempt++ {
		if err = download(ctx, client, media, root, partial); err == nil {
			return root.Rename(partial, path)
		}
		if attempt == 3 || ctx.Err() != nil || errors.Is(err, wechat.ErrTooLarge) || errors.Is(err, wechat.ErrForeignHost) {
			_ = root.Remove(partial)
			_ = root.Remove(filepath.Dir(path)) // only if it is empty
			return err
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func download(ctx context.Context, client *wechat.Client, media wechat.Media, root *os.Root, path string) error {
	file, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(client.Download(ctx, media, file), file.Sync(), file.Close())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
