package activities

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	for _, file := range attachments {
		root, path := file.place(roster.Projects[turn.Project].Cwd, filepath.Join(b.Downloads, id))
		if err := save(ctx, roster.Accounts[file.user].Client, file.Media, root, path); err != nil {
			fetched.Misses = append(fetched.Misses, Miss{Name: file.fileName, TooLarge: errors.Is(err, wechat.ErrTooLarge), Detail: clip(err.Error())})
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
	prepare := ignoreOwnFolder
	if media.Kind == wechat.Image {
		prepare = func(folder string) error { return os.MkdirAll(folder, 0o700) }
	}
	if err := prepare(folder); err != nil {
		return err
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
	partial := filepath.Join(filepath.Dir(path), ".partial")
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

// ignoreOwnFolder adds our folder to the project's .gitignore, once, in that file's own line ends.
func ignoreOwnFolder(cwd string) error {
	path := filepath.Join(cwd, ".gitignore")
	rules, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range strings.Lines(string(rules)) {
		if strings.Trim(line, "\ufeff/ \t\r\n") == ownFolder {
			return nil
		}
	}
	end := "\n"
	if bytes.Contains(rules, []byte("\r\n")) {
		end = "\r\n"
	}
	addition := ownFolder + "/" + end
	if len(rules) > 0 && !bytes.HasSuffix(rules, []byte("\n")) {
		addition = end + addition
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(addition)
	return errors.Join(err, file.Close())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
