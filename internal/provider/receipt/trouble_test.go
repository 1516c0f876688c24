package receipt

import (
	"testing"
	"testing/synctest"
)

const describe = "KMS/DescribeKey"

func TestRepliesThatTroubleAListing(t *testing.T) {
	for _, tc := range []struct {
		status int
		body   string
		want   bool
	}{
		{200, `{"Code":"Throttling"}`, false},
		{404, "", false},
		{400, `{"__type":"NotFoundException","message":"no key alias/access-denied"}`, false},
		{400, `<Response><Errors><Error><Code>InvalidVpcID.NotFound</Code></Error></Errors></Response>`, false},
		{400, `{"__type":"UnsupportedOperationException"}`, false},
		{400, `{"__type":"com.amazon#ThrottlingException"}`, true},
		{400, `{"__type":"AccessDeniedException"}`, true},
		{400, `<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>`, true},
		{400, "\xbff__typeqThrottlingException", true},
		{403, "", true},
		{429, "", true},
		{503, "", true},
	} {
		c := newProcess(t).list("a", "aws_kms_key").send(describe, "1").reply(describe, tc.status, tc.body)
		if got := c.send(describe, "2").reply(describe, 200, "").end().troubled; got != tc.want {
			t.Errorf("%d %s: troubled is %v", tc.status, tc.body, got)
		}
	}
}

func TestRetriesInAListing(t *testing.T) {
	for name, tc := range map[string]struct {
		log  func(*caller)
		want bool
	}{
		"throttled, then read": {func(c *caller) {
			c.send(describe, "1").reply(describe, 429, "").send(describe, "1").reply(describe, 200, "")
		}, false},
		"lost, then read": {func(c *caller) { c.send(describe, "1").send(describe, "1").reply(describe, 200, "") }, false},
		"lost":            {func(c *caller) { c.send(describe, "1") }, true},
		"lost, and the next read": {func(c *caller) {
			c.send(describe, "1").send(describe, "2").reply(describe, 200, "")
		}, true},
		"two at once": {func(c *caller) {
			c.send(describe, "1").send(describe, "2").reply(describe, 200, "").reply(describe, 200, "")
		}, false},
		"one of two at once": {func(c *caller) {
			c.send(describe, "1").send(describe, "2").reply(describe, 500, "").reply(describe, 200, "")
		}, true},
		"a code in a header": {func(c *caller) {
			c.send(describe, "1").say(replyReceived, attributes{
				"rpc.method": describe, "http.status_code": 400, "http.response.header.x_amzn_errortype": "ThrottlingException",
			})
		}, true},
		"a line that cannot be read": {func(c *caller) { c.say(replyReceived, attributes{"http.status_code": "500"}) }, true},
	} {
		c := newProcess(t).list("a", "aws_kms_key")
		tc.log(c)
		if got := c.end().troubled; got != tc.want {
			t.Errorf("%s: troubled is %v", name, got)
		}
	}
}

func TestWhoseTroubleItIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess(t)
		a, b := p.list("a", "aws_kms_key"), p.list("b", "aws_kms_key")
		a.send(describe, "1").reply(describe, 500, "")
		p.change("c", "aws_kms_key").send(describe, "1").reply(describe, 500, "").end()
		if !a.end().troubled || b.end().troubled {
			t.Errorf("troubled: %v, and its sibling: %v", a.troubled, b.troubled)
		}

		a, b = p.list("d", "aws_kms_key"), p.list("e", "aws_vpc")
		p.write(line(replyReceived, attributes{"http.status_code": 500}))
		if !a.end().troubled || !b.end().troubled {
			t.Error("a failure that names no call did not trouble both")
		}

		a, b = p.beginList("f", "aws_vpc"), p.beginList("g", "aws_vpc")
		if !a.say(callReceived, nil).end().troubled || !b.say(callReceived, nil).end().troubled {
			t.Error("listings whose lines cannot be told apart are not troubled")
		}
	})
}
