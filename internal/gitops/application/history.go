package application

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

// conventionalBranches are assumed to be the default branch if the clone does not record it, as in most CI jobs.
var conventionalBranches = []string{"main", "master"}

// History has the remotes and the revisions of a local Git repository. It is safe for concurrent use.
type History struct {
	// RemoteURLs are the addresses of all remotes.
	RemoteURLs []string

	local       *source.LocalRepository
	remoteNames []string            // "origin" first
	remoteURLs  map[string][]string // by remote name
	references  map[plumbing.ReferenceName]*plumbing.Reference
	headCommit  string
	checkouts   checkoutCache
	// loadIgnoreRules reads the index and the ignore files once.
	loadIgnoreRules func() ignoreRules
}

// OpenHistory reads the repository whose work tree is directory.
func OpenHistory(directory string) (*History, error) {
	repository, err := git.PlainOpenWithOptions(directory, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return nil, fmt.Errorf("open the Git repository %s: %w", directory, err)
	}
	config, err := repository.Config()
	if err != nil {
		return nil, fmt.Errorf("read the Git configuration of %s: %w", directory, err)
	}
	h := &History{
		local:      source.NewLocalRepository(repository),
		remoteURLs: map[string][]string{},
		references: map[plumbing.ReferenceName]*plumbing.Reference{},
	}
	for _, name := range slices.Sorted(maps.Keys(config.Remotes)) {
		h.RemoteURLs = append(h.RemoteURLs, config.Remotes[name].URLs...)
		h.remoteURLs[name] = config.Remotes[name].URLs
		if name == git.DefaultRemoteName {
			h.remoteNames = slices.Insert(h.remoteNames, 0, name)
		} else {
			h.remoteNames = append(h.remoteNames, name)
		}
	}
	h.loadIgnoreRules = sync.OnceValue(func() ignoreRules { return readIgnoreRules(repository) })
	references, err := repository.References()
	if err == nil {
		err = references.ForEach(func(reference *plumbing.Reference) error {
			h.references[reference.Name()] = reference
			return nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("read the Git references of %s: %w", directory, err)
	}
	if head, err := repository.Head(); err == nil { // A repository without commits has none.
		h.headCommit = head.Hash().String()
	}
	return h, nil
}

// ListTrackedBranches returns the value of Repository.Branches for a working tree that will be merged into target.
// If target is not a branch, such as "" or "HEAD~1", they are the default branch, the one that is checked out, and those
// that listBranchesAt returns.
func (h *History) ListTrackedBranches(target string) []string {
	defaults := h.listDefaultBranches()
	if branch, isBranch := h.parseBranch(target); isBranch {
		return h.ExpandBranches(branch)
	}
	branches := slices.Concat([]string{"HEAD"}, defaults)
	if head := h.references[plumbing.HEAD]; head != nil && head.Target().IsBranch() {
		branches = append(branches, head.Target().Short())
	}
	// Some CI systems supply only the commit of the target branch. If the default branch is at that commit, it is the target,
	// and the other branches there were merely created from it.
	candidates := h.listBranchesAt(target)
	if !slices.ContainsFunc(candidates, func(branch string) bool { return slices.Contains(defaults, branch) }) {
		branches = append(branches, candidates...)
	}
	return branches
}

// listBranchesAt returns the sorted branches of all remotes whose last commit has hash, which may be abbreviated.
func (h *History) listBranchesAt(hash string) []string {
	const minHashLength = 7
	var branches []string
	for name, reference := range h.references {
		if len(hash) < minHashLength || !name.IsRemote() || !strings.HasPrefix(reference.Hash().String(), hash) {
			continue
		}
		if branch, isBranch := h.parseBranch(name.String()); isBranch {
			branches = append(branches, branch)
		}
	}
	slices.Sort(branches)
	return slices.Compact(branches)
}

// ExpandBranches returns branches and, if one is the default branch, "HEAD". h may be nil.
func (h *History) ExpandBranches(branches ...string) []string {
	if slices.ContainsFunc(h.listDefaultBranches(), func(branch string) bool { return slices.Contains(branches, branch) }) {
		return slices.Concat([]string{"HEAD"}, branches)
	}
	return branches
}

func (h *History) listDefaultBranches() []string {
	if h == nil {
		return conventionalBranches
	}
	for _, remote := range h.remoteNames {
		if head := h.references[plumbing.NewRemoteHEADReferenceName(remote)]; head != nil && head.Target().IsRemote() {
			return []string{strings.TrimPrefix(head.Target().Short(), remote+"/")}
		}
	}
	return conventionalBranches
}

// parseBranch returns the name of the branch that revision, such as "origin/main", denotes on the server.
func (h *History) parseBranch(revision string) (branch string, isBranch bool) {
	revision = strings.TrimPrefix(strings.TrimPrefix(revision, "refs/heads/"), "refs/remotes/")
	for _, remote := range h.remoteNames {
		name, hasRemote := strings.CutPrefix(revision, remote+"/")
		if hasRemote && name != "HEAD" && h.references[plumbing.NewRemoteReferenceName(remote, name)] != nil {
			return name, true
		}
		// An Application cannot track a branch that exists only locally, so only the branches of a remote count.
		if revision != "HEAD" && h.references[plumbing.NewRemoteReferenceName(remote, revision)] != nil {
			return revision, true
		}
	}
	return "", false
}

// getHeadCommit returns the commit that is checked out. A base revision has the same one, so that a source which reads
// ARGOCD_APP_REVISION does not differ between the two.
func (h *History) getHeadCommit() string {
	if h == nil {
		return ""
	}
	return h.headCommit
}

// openRevision returns the commit that targetRevision denotes on the server, as far as the local repository knows it.
func (h *History) openRevision(url, targetRevision, tagPrefix string) (revision, bool) {
	if h == nil || h.local == nil {
		return revision{}, false
	}
	name, reference := h.findReference(url, targetRevision, tagPrefix)
	pinned, err := h.checkouts.load(url, name, func() (string, fs.FS, error) {
		return h.local.Checkout(reference)
	})
	pinned.isBranch = strings.HasPrefix(reference, "refs/remotes/") || strings.HasPrefix(reference, "refs/heads/")
	return pinned, err == nil
}

// sortRemotes returns the names of all remotes. Those with url are first, because the branches of a fork may be outdated.
func (h *History) sortRemotes(url string) []string {
	var matches, others []string
	for _, name := range h.remoteNames {
		if slices.ContainsFunc(h.remoteURLs[name], func(other string) bool { return normalizeURL(other) == normalizeURL(url) }) {
			matches = append(matches, name)
		} else {
			others = append(others, name)
		}
	}
	return append(matches, others...)
}

// findReference returns the display name and the local reference of targetRevision. It prefers remote-tracking branches,
// which are closer to the server than local ones.
func (h *History) findReference(url, targetRevision, tagPrefix string) (name, reference string) {
	branches := []string{strings.TrimPrefix(targetRevision, "refs/heads/")}
	if targetRevision == "HEAD" {
		branches = h.listDefaultBranches()
	}
	for _, branch := range branches {
		var candidates []plumbing.ReferenceName
		for _, remote := range h.sortRemotes(url) {
			candidates = append(candidates, plumbing.NewRemoteReferenceName(remote, branch))
		}
		for _, candidate := range append(candidates, plumbing.NewBranchReferenceName(branch)) {
			if h.references[candidate] != nil {
				return branch, candidate.String()
			}
		}
	}
	if targetRevision == "HEAD" {
		// The local HEAD is the branch that is checked out, and not the default branch.
		return targetRevision, plumbing.NewBranchReferenceName(branches[0]).String()
	}
	if tag, found := h.findHighestTag(targetRevision, tagPrefix); found {
		return tag.Short(), tag.String()
	}
	return targetRevision, targetRevision
}

// findHighestTag returns the tag with the highest version in versionRange. A single version or a hash is not a range.
func (h *History) findHighestTag(versionRange, tagPrefix string) (tag plumbing.ReferenceName, found bool) {
	if exact := plumbing.NewTagReferenceName(tagPrefix + versionRange); h.references[exact] != nil {
		return exact, true
	}
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil || !strings.ContainsAny(versionRange, "*xX<>~^| ") {
		return "", false
	}
	var highest *semver.Version
	for _, name := range slices.Sorted(maps.Keys(h.references)) {
		text, hasPrefix := strings.CutPrefix(name.String(), "refs/tags/"+tagPrefix)
		version, err := semver.NewVersion(text)
		if hasPrefix && err == nil && constraint.Check(version) && (highest == nil || version.GreaterThan(highest)) {
			tag, highest = name, version
		}
	}
	return tag, highest != nil
}
