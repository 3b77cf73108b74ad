package importer

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/wxflow/wxflow/workers/config"
)

const piWXConfigVersion = 2

// piWXProjects is the shape of both its config.json and its projects.json.
type piWXProjects struct {
	Version  int
	Projects map[string]struct {
		Cwd              string
		Accounts         []string
		Enabled          bool
		DefaultSessionID string
	}
}

// PiWX reads pi-weixin-daemon's logins, projects and default sessions.
func PiWX() (Found, error) {
	folders, err := config.XDGFolders("pi-weixin-daemon")
	if err != nil {
		return Found{}, err
	}
	data, errData := place(folders.Data, "PI_WEIXIN_DATA_DIR")
	state, errState := place(folders.State, "PI_WEIXIN_STATE_DIR")
	if err := cmp.Or(errData, errState); err != nil {
		return Found{}, err
	}
	var found Found
	for _, layout := range []struct{ index, folder string }{
		{filepath.Join(data, "accounts", "accounts.json"), filepath.Join(data, "accounts")},
		{filepath.Join(state, "weixin", "accounts.json"), filepath.Join(state, "weixin", "accounts")},
	} {
		if found.logins, err = readLogins(layout.index, layout.folder); err != nil {
			return Found{}, err
		} else if len(found.logins) > 0 {
			break
		}
	}
	if found.projects, err = readPiWXProjects(filepath.Join(folders.Config, "config.json"), filepath.Join(state, "projects.json")); err != nil {
		return Found{}, err
	}
	if len(found.logins)+len(found.projects) == 0 {
		return Found{}, fmt.Errorf("pi-wx has no logins in %s and no projects in %s; set PI_WEIXIN_DATA_DIR and the XDG variables as they are for pi-wx",
			data, folders.Config)
	}
	return found, nil
}

func readPiWXProjects(configFile, stateFile string) ([]project, error) {
	configured, errConfig := readOptional[piWXProjects](configFile)
	state, errState := readOptional[piWXProjects](stateFile)
	if err := cmp.Or(errConfig, errState); err != nil {
		return nil, err
	}
	if configured.Version > piWXConfigVersion {
		return nil, fmt.Errorf("%s has format version %d, and this wxflow reads up to %d; upgrade wxflow", configFile, configured.Version, piWXConfigVersion)
	}
	var projects []project
	for _, name := range slices.Sorted(maps.Keys(configured.Projects)) {
		p := configured.Projects[name]
		// A saved default counts only while the project is still in the same directory.
		if saved := state.Projects[name]; saved.Cwd == p.Cwd {
			p.DefaultSessionID = cmp.Or(saved.DefaultSessionID, p.DefaultSessionID)
		}
		projects = append(projects, project{name: name, cwd: p.Cwd, session: p.DefaultSessionID, botIDs: p.Accounts, enabled: p.Enabled})
	}
	return projects, nil
}
