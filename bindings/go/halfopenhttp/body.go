package halfopenhttp

import (
	"bytes"
	"io"
	"net/http"
	"time"
)

// The limits on reading the body of a failed response before a retry.
const (
	maxBufferedBytes = 64 << 10
	bufferTimeout    = 50 * time.Millisecond
)

func hasBody(request *http.Request) bool { return request.Body != nil && request.Body != http.NoBody }

// bufferResponse closes the body of response before a retry. It returns response with the body in
// memory, or nil if the body exceeds the limits. Reading the body keeps the connection reusable, and
// lets the caller receive the response if the retry is rejected.
func bufferResponse(response *http.Response, cancel func()) *http.Response {
	if response == nil {
		return nil
	}
	defer response.Body.Close()
	defer time.AfterFunc(bufferTimeout, cancel).Stop()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxBufferedBytes+1))
	if err != nil || len(content) > maxBufferedBytes {
		return nil
	}
	response.Body = io.NopCloser(bytes.NewReader(content))
	return response
}

// cancelAfterBody defers cancel until the body of response is read or closed.
func cancelAfterBody(response *http.Response, cancel func()) {
	if response.Body == nil {
		response.Body = http.NoBody
	}
	// After 101 Switching Protocols the body is the connection, which no longer uses the context.
	if response.StatusCode == http.StatusSwitchingProtocols || response.Body == http.NoBody {
		cancel()
	} else {
		response.Body = &cancellingBody{response.Body, cancel}
	}
}

type cancellingBody struct {
	io.ReadCloser
	cancel func()
}

func (b *cancellingBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if err == io.EOF {
		b.cancel()
	}
	return n, err
}

func (b *cancellingBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
