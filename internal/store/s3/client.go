package s3

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"belay/internal/store"
)

// parallelRequests bounds the requests that read or remove a journal.
const parallelRequests = 16

var (
	errMissing        = errors.New("no such key")
	errNotImplemented = errors.New("not implemented")
	errNoTable        = errors.New("these credentials have no use of the table")
)

// kindError gives an error a kind, and leaves its text alone.
type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() error { return e.kind }

// explain sorts an error of the SDK by what to do about it, and hides secrets.
func (b *backend) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	var status int
	var code string
	if response := new(smithyhttp.ResponseError); errors.As(err, &response) {
		status = response.HTTPStatusCode()
	}
	if api := smithy.APIError(nil); errors.As(err, &api) {
		code, err = api.ErrorCode(), fmt.Errorf("%s: %s", api.ErrorCode(), api.ErrorMessage())
	}
	plain := fmt.Errorf("%s: %w", action, b.secrets.Scrub(err))
	_, throttled := retry.DefaultThrottleErrorCodes[code]
	switch {
	case status == http.StatusPreconditionFailed, code == "ConditionalCheckFailedException":
		return kindError{plain, store.ErrConflict}
	case status == http.StatusNotFound && code != "NoSuchBucket":
		return kindError{plain, errMissing}
	case status == http.StatusNotImplemented:
		return kindError{plain, errNotImplemented}
	case code == "AccessDenied", code == "Forbidden":
		return kindError{plain, store.ErrUnsupported}
	case code == "AccessDeniedException", code == "ResourceNotFoundException":
		return kindError{plain, errNoTable}
	case code == "ExpiredToken", code == "ExpiredTokenException", code == "TokenRefreshRequired":
		if b.credentials != nil {
			b.credentials.Invalidate()
		}
		return store.TransientError{Err: plain}
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return plain
	// A 409 says that another conditional write was going on, whose result is not known yet.
	case status < 300, status >= 500, status == http.StatusConflict, status == http.StatusTooManyRequests, throttled, code == "RequestTimeout":
		return store.TransientError{Err: plain}
	}
	return plain
}

func (b *backend) url(key string) string { return "s3://" + b.bucket + "/" + key }

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// get reads an object. It also gives a time that has surely passed since it was written.
func (b *backend) get(ctx context.Context, key string) (store.Blob, time.Duration, error) {
	got, err := b.s3.GetObject(ctx, &awss3.GetObjectInput{
		Bucket: &b.bucket, Key: &key, SSECustomerAlgorithm: b.algorithm, SSECustomerKey: b.customerKey, SSECustomerKeyMD5: b.customerKeyMD5,
	})
	if err = b.explain("read "+b.url(key), err); errors.Is(err, errMissing) {
		return store.Blob{}, 0, nil
	}
	if err != nil {
		return store.Blob{}, 0, err
	}
	defer got.Body.Close()
	var age time.Duration
	if now, ok := awsmiddleware.GetServerTime(got.ResultMetadata); ok && got.LastModified != nil {
		age = now.Sub(*got.LastModified) - time.Second // both are cut to whole seconds
	}
	data, err := store.ReadLimited(got.Body, aws.ToInt64(got.ContentLength), b.url(key))
	return store.Blob{Data: data, Exists: true, Version: aws.ToString(got.ETag)}, age, b.explain("read "+b.url(key), err)
}

// etag is "" for a missing object.
func (b *backend) etag(ctx context.Context, key string) (string, error) {
	got, err := b.s3.HeadObject(ctx, &awss3.HeadObjectInput{
		Bucket: &b.bucket, Key: &key, SSECustomerAlgorithm: b.algorithm, SSECustomerKey: b.customerKey, SSECustomerKeyMD5: b.customerKeyMD5,
	})
	if err = b.explain("read "+b.url(key), err); errors.Is(err, errMissing) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return aws.ToString(got.ETag), nil
}

// put writes an object if it has the given ETag, or with "" if it is missing, or with nil regardless.
func (b *backend) put(ctx context.Context, key string, data []byte, tags string, etag *string) (string, error) {
	input := &awss3.PutObjectInput{
		Bucket: &b.bucket, Key: &key, ContentType: new("application/json"),
		ACL: types.ObjectCannedACL(b.acl), Tagging: optional(tags),
		ServerSideEncryption: types.ServerSideEncryption(b.method), SSEKMSKeyId: optional(b.kmsKey),
		SSECustomerAlgorithm: b.algorithm, SSECustomerKey: b.customerKey, SSECustomerKeyMD5: b.customerKeyMD5,
	}
	if b.checksums {
		sum := sha256.Sum256(data)
		input.ChecksumSHA256 = new(base64.StdEncoding.EncodeToString(sum[:]))
	}
	var written string
	send := func(ifMatch string) error {
		input.Body, input.IfMatch = bytes.NewReader(data), optional(ifMatch)
		got, err := b.s3.PutObject(ctx, input)
		if err == nil {
			written = aws.ToString(got.ETag)
		}
		err = b.explain("write "+b.url(key), err)
		if errors.Is(err, errMissing) && ifMatch != "" {
			return kindError{err, store.ErrConflict}
		}
		return err
	}
	var err error
	switch {
	case etag == nil:
		err = send("")
	case *etag == "":
		input.IfNoneMatch = new("*")
		err = send("")
	default:
		err = b.ifMatch(ctx, key, *etag, &b.writes, send)
	}
	return written, err
}

// remove deletes an object if it has the given ETag, or with "" regardless.
func (b *backend) remove(ctx context.Context, key, etag string) error {
	send := func(ifMatch string) error {
		_, err := b.s3.DeleteObject(ctx, &awss3.DeleteObjectInput{Bucket: &b.bucket, Key: &key, IfMatch: optional(ifMatch)})
		return b.explain("delete "+b.url(key), err)
	}
	var err error
	if etag != "" {
		err = b.ifMatch(ctx, key, etag, &b.deletes, send)
	}
	if etag == "" || errors.Is(err, errNotImplemented) {
		err = send("")
	}
	if errors.Is(err, errMissing) {
		return nil
	}
	return err
}

// list returns the keys that have a prefix and sort after another.
func (b *backend) list(ctx context.Context, prefix, after string) (keys []string, err error) {
	pages := awss3.NewListObjectsV2Paginator(b.s3, &awss3.ListObjectsV2Input{
		Bucket: &b.bucket, Prefix: &prefix, StartAfter: optional(after),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, b.explain("list "+b.url(prefix), err)
		}
		for _, object := range page.Contents {
			if key := aws.ToString(object.Key); key > after {
				keys = append(keys, key)
			}
		}
	}
	return keys, nil
}
