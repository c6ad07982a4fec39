package chartrepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// chartMediaTypes are the media types of the layer with a chart's archive: the current one and the legacy one.
var chartMediaTypes = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// PullChart returns the archive of the version that constraint selects, from the OCI repository "host/path".
// constraint may also be a digest. A loopback registry is accessed without TLS.
func PullChart(ctx context.Context, client *http.Client, reference, constraint string) ([]byte, error) {
	repository, err := remote.NewRepository(reference)
	if err != nil {
		return nil, errors.New("not a valid OCI reference")
	}
	host := (&url.URL{Host: repository.Reference.Registry}).Hostname()
	repository.PlainHTTP = host == "localhost" || net.ParseIP(host).IsLoopback()
	repository.Client = &auth.Client{Client: client, Cache: auth.NewCache()}

	tag, err := resolveTag(ctx, repository, constraint)
	if err != nil {
		return nil, err
	}
	layer, err := findChartLayer(ctx, repository, tag)
	if err != nil {
		return nil, err
	}
	if layer.Size > manifest.MaxFileSize {
		return nil, fmt.Errorf("the archive is larger than the limit of %d MiB", manifest.MaxFileSize>>20)
	}
	data, err := content.FetchAll(ctx, repository, layer)
	return data, stripResponse(err)
}

// resolveTag returns the tag or digest for constraint. In a tag, "_" stands for the "+" of a version.
func resolveTag(ctx context.Context, repository *remote.Repository, constraint string) (string, error) {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(constraint, "v"))
	if err == nil || strings.HasPrefix(constraint, "sha256:") {
		return strings.ReplaceAll(constraint, "+", "_"), nil
	}
	tags, err := registry.Tags(ctx, repository)
	if err != nil {
		return "", stripResponse(err)
	}
	for i, tag := range tags {
		tags[i] = strings.ReplaceAll(tag, "_", "+")
	}
	version, err := selectVersion(tags, constraint)
	return strings.ReplaceAll(version, "+", "_"), err
}

func findChartLayer(ctx context.Context, repository *remote.Repository, tag string) (ocispec.Descriptor, error) {
	_, body, err := repository.FetchReference(ctx, tag)
	if err != nil {
		return ocispec.Descriptor{}, stripResponse(err)
	}
	defer body.Close()
	var artifact ocispec.Manifest
	if json.NewDecoder(io.LimitReader(body, manifest.MaxFileSize)).Decode(&artifact) == nil {
		for _, layer := range artifact.Layers {
			if slices.Contains(chartMediaTypes, layer.MediaType) {
				return layer, nil
			}
		}
	}
	return ocispec.Descriptor{}, errNotChart
}

var errNotChart = errors.New("the OCI artifact is not a Helm chart")

// stripResponse returns err without text from the registry. A *url.Error is left to the caller, which owns the client.
func stripResponse(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return fmt.Errorf("the registry responded with status %d", response.StatusCode)
	}
	if requestErr, ok := errors.AsType[*url.Error](err); ok {
		return requestErr
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errdef.ErrNotFound):
		return errors.New("the registry has no such chart or version")
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return errors.New("the registry requires credentials, and charts are fetched without any")
	case errors.Is(err, content.ErrMismatchedDigest):
		return errDigestMismatch
	}
	return errors.New("the server's response is not that of an OCI registry")
}
