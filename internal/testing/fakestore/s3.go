package fakestore

import (
	"crypto/md5"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// The names of the one bucket and the one table, and the credentials that Config gives.
const (
	Bucket    = "states"
	Table     = "locks"
	AccessKey = "fake-access-key"
	SecretKey = "fake-secret-key"
	Token     = "fake-session-token"
)

// S3 serves one bucket by path, and one DynamoDB table at the same address.
type S3 struct {
	Server
	objects          map[string]object
	items            map[string]item
	ignoreConditions bool
	bareETags        bool
}

type object struct {
	data     []byte
	modified time.Time
}

func (o object) etag() string { return fmt.Sprintf(`"%x"`, md5.Sum(o.data)) }

// NewS3 starts a server that ends with the test.
func NewS3(t testing.TB) *S3 {
	s := &S3{objects: map[string]object{}, items: map[string]item{}}
	s.start(t, s)
	return s
}

// Config returns the arguments of an s3 backend for a key, with use_lockfile.
// They send every request to this server, from Belay or from OpenTofu.
func (s *S3) Config(key string) map[string]any {
	return map[string]any{
		"bucket": Bucket, "key": key, "region": "us-east-1", "use_path_style": true, "use_lockfile": true,
		"access_key": AccessKey, "secret_key": SecretKey, "token": Token,
		"endpoints":                   map[string]any{"s3": s.URL, "dynamodb": s.URL, "sts": s.URL, "iam": s.URL},
		"skip_credentials_validation": true, "skip_requesting_account_id": true, "skip_metadata_api_check": true,
	}
}

// BackendFile returns the text of a .tf.json file that holds one backend block.
func BackendFile(backend string, config map[string]any) []byte {
	text, err := json.Marshal(map[string]any{"terraform": map[string]any{"backend": map[string]any{backend: config}}})
	if err != nil {
		panic(err)
	}
	return text
}

// IgnoreConditions makes the bucket ignore If-Match and If-None-Match.
func (s *S3) IgnoreConditions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ignoreConditions = true
}

// WantBareETags makes If-Match hold only for an ETag without its quotes, as in Ceph RGW and DigitalOcean Spaces.
func (s *S3) WantBareETags() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bareETags = true
}

// Keys lists the bucket.
func (s *S3) Keys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.objects))
}

// Object returns an object's content, or nil.
func (s *S3) Object(key string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[key].data
}

// SetObject writes an object as of the given time, or with nil deletes it.
func (s *S3) SetObject(key string, data []byte, modified time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects[key] = (object{data, modified}); data == nil {
		delete(s.objects, key)
	}
}

func (s *S3) describe(r *http.Request) Request {
	if _, operation, ok := strings.Cut(r.Header.Get("X-Amz-Target"), "."); ok {
		return Request{Method: operation, Header: r.Header}
	}
	if r.URL.Query().Has("list-type") {
		return Request{"LIST", r.URL.Query().Get("prefix"), r.Header}
	}
	_, key, _ := strings.Cut(r.URL.Path[1:], "/")
	return Request{r.Method, key, r.Header}
}

func (s *S3) serve(w http.ResponseWriter, r *http.Request, about Request, body []byte) {
	current, exists := s.objects[about.Key]
	match, noneMatch := r.Header.Get("If-Match"), r.Header.Get("If-None-Match")
	if s.ignoreConditions {
		match, noneMatch = "", ""
	}
	if s.bareETags && match != "" {
		match = `"` + match + `"`
	}
	switch bucket, _, _ := strings.Cut(r.URL.Path[1:], "/"); {
	case strings.HasSuffix(about.Method, "Item"):
		s.serveTable(w, about.Method, body)
	case bucket != Bucket:
		refuse(w, http.StatusNotFound, "NoSuchBucket", "")
	case about.Method == "LIST":
		s.list(w, about.Key, max(r.URL.Query().Get("start-after"), r.URL.Query().Get("continuation-token")))
	case about.Method == http.MethodPost:
		s.deleteMany(w, body)
	case !exists && (match != "" || about.Method == http.MethodGet || about.Method == http.MethodHead):
		refuse(w, http.StatusNotFound, "NoSuchKey", "")
	case match != "" && match != current.etag(), noneMatch == "*" && exists:
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed", "")
	case about.Method == http.MethodPut:
		s.objects[about.Key] = object{body, time.Now()}
		w.Header().Set("ETag", s.objects[about.Key].etag())
	case about.Method == http.MethodDelete:
		delete(s.objects, about.Key)
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("ETag", current.etag())
		w.Header().Set("Last-Modified", current.modified.UTC().Format(http.TimeFormat))
		w.Header().Set("Content-Length", fmt.Sprint(len(current.data)))
		reply(w, current.data)
	}
}

type keyXML struct{ Key string }

// list has short pages, so that tests meet paging.
func (s *S3) list(w io.Writer, prefix, after string) {
	const pageSize = 25
	var page struct {
		Contents              []keyXML
		IsTruncated           bool
		NextContinuationToken string `xml:",omitempty"`
	}
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if !strings.HasPrefix(key, prefix) || key <= after {
			continue
		}
		if len(page.Contents) == pageSize {
			page.IsTruncated, page.NextContinuationToken = true, page.Contents[pageSize-1].Key
			break
		}
		page.Contents = append(page.Contents, keyXML{key})
	}
	writeXML(w, "ListBucketResult", page)
}

func (s *S3) deleteMany(w http.ResponseWriter, body []byte) {
	var request struct{ Object []keyXML }
	if err := xml.Unmarshal(body, &request); err != nil {
		refuse(w, http.StatusBadRequest, "MalformedXML", err.Error())
		return
	}
	for _, object := range request.Object {
		delete(s.objects, object.Key)
	}
	writeXML(w, "DeleteResult", struct{}{})
}

func writeXML(w io.Writer, root string, value any) {
	_ = xml.NewEncoder(w).EncodeElement(value, xml.StartElement{Name: xml.Name{Local: root}}) // as in reply
}
