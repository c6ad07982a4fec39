package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

const maxRemotes = 32

var (
	remoteFilePattern = regexp.MustCompile(`(?i)^https?://[^?]*\.(ya?ml|json)(\?.*)?$`)
	// The repository part of a URL ends at "//", after ".git" or, on github.com, after owner/name.
	remoteBasePattern = regexp.MustCompile(`^(https?://.+?)//(.*)$|^(https?://.+?\.git)(?:/(.*))?$|^(https://github\.com/[^/]+/[^/]+)/(.*)$`)
)

// loadRemote fetches entry of k, which is the URL of a manifest or a remote base in kustomize's syntax.
func (l *loader) loadRemote(ctx context.Context, k *kustomization, entry string) (resource, error) {
	if remoteFilePattern.MatchString(entry) {
		data, err := l.renderer.fetchFile(ctx, entry)
		if err != nil {
			return resource{}, err
		}
		objects, err := l.parseResource(RedactURL(entry), data)
		return resource{objects: objects}, err
	}

	address, revision, dir := splitRemoteBase(entry)
	prefix := fmt.Sprintf("%s@%s//", RedactURL(address), revision)
	if l.remotes[prefix] == nil {
		if len(l.remotes) == maxRemotes {
			return resource{}, fmt.Errorf("more than the limit of %d remote repositories", maxRemotes)
		}
		files, err := l.renderer.fetchRepository(ctx, address, revision)
		if err != nil {
			return resource{}, err
		}
		l.remotes[prefix] = l.mountCheckout(Checkout{FS: files, Prefix: prefix})
	}

	repo := l.remotes[prefix]
	dir, err := resolveSymlinks(repo.FS, dir)
	if err != nil {
		return resource{}, err
	}
	return l.loadBase(ctx, k, repo, dir)
}

func (r *Renderer) fetchRepository(ctx context.Context, address, revision string) (fs.FS, error) {
	if !r.options.RemoteBases {
		return nil, &NotRenderedError{Reason: NeedsNetwork, Subject: RedactURL(address)}
	}
	return r.remoteBases.get([2]string{address, revision}, func() (fs.FS, error) {
		_, files, err := Repository{URL: address, Hosts: r.options.Hosts}.Checkout(ctx, revision, "")
		return files, err
	})
}

func (r *Renderer) fetchFile(ctx context.Context, address string) ([]byte, error) {
	if !r.options.RemoteBases {
		return nil, &NotRenderedError{Reason: NeedsNetwork, Subject: RedactURL(address)}
	}
	return r.downloads.get(address, func() ([]byte, error) {
		data, err := downloadFile(ctx, r.options.Hosts, address)
		if err != nil {
			return nil, &FetchError{URL: RedactURL(address), Err: stripHTTPError(err)}
		}
		return data, nil
	})
}

func splitRemoteBase(entry string) (address, revision, dir string) {
	address, query, _ := strings.Cut(strings.TrimPrefix(entry, "git::"), "?")
	if strings.HasPrefix(address, "github.com/") {
		address = "https://" + address
	}
	if parts := remoteBasePattern.FindStringSubmatch(address); parts != nil {
		address = parts[1] + parts[3] + parts[5]
		dir = parts[2] + parts[4] + parts[6]
	}
	values, _ := url.ParseQuery(query) // Like kustomize, ignore malformed parameters.
	return address, cmp.Or(values.Get("ref"), values.Get("version"), "HEAD"), dir
}

func downloadFile(ctx context.Context, hosts *HostAllowList, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := hosts.newHTTPClient().Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, httpStatusError(response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, manifest.MaxFileSize+1))
	if len(data) > manifest.MaxFileSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", manifest.MaxFileSize>>20)
	}
	return data, err
}
