package explain

import (
	"testing"

	"belay/internal/diag"
)

func TestJudge(t *testing.T) {
	const u = Unclassified
	for message, want := range map[string]Judgement{
		`creating KMS Alias (alias/a): StatusCode: 400, AlreadyExistsException: taken`:   {Cause: AlreadyExists},
		`Get "https://me:pw@pve:8006/api?t=1": dial tcp 192.0.2.1:8006: i/o timeout`:     {Cause: EndpointUnreachable, Endpoint: "192.0.2.1:8006"},
		`Get "https://me:pw@pve:8006/api?t=1": dial tcp: lookup pve: no such host`:       {Cause: EndpointUnreachable, Endpoint: "https://pve:8006"},
		`dial unix /run/a.sock: connect: no such file or directory`:                      {Cause: EndpointUnreachable, Endpoint: "/run/a.sock"},
		`XXXXdXXXXial tcp 127.0.0.1:34693: connect: connection refused`:                  {Cause: EndpointUnreachable, Endpoint: "127.0.0.1:34693"},
		`Post "http://api/things": EOF`:                                                  {Cause: u, Endpoint: "http://api", ReplyLost: true, Dropped: true},
		`read tcp 192.0.2.2:4000->192.0.2.1:443: read: connection reset by peer`:         {Cause: EndpointUnreachable, Endpoint: "192.0.2.1:443", ReplyLost: true, Dropped: true},
		`creating thing: context deadline exceeded`:                                      {Cause: u, ReplyLost: true},
		`creating thing: 502 Bad Gateway`:                                                {Cause: u, ReplyLost: true},
		`creating thing: status 400: size must be under 500 and timeout is not a number`: {Cause: u},
		`failed to connect: xdr:DecodeUint: EOF while decoding 4 bytes`:                  {Cause: WrongEndpoint},
		`ThrottlingException: Rate exceeded`:                                             {Cause: RateLimited},
		`reading VPC (vpc-1): InvalidVpcID.NotFound`:                                     {Cause: u, NotFound: true},
		`reading Queue (access denied): couldn't find resource`:                          {Cause: u, NotFound: true},
		`reading thing: 404 page not found`:                                              {Cause: WrongEndpoint},
		`404-NotAuthorizedOrNotFound`:                                                    {Cause: AuthFailed},
		`exec: "aws": executable file not found in $PATH`:                                {Cause: u},
		`open key.pem: no such file or directory`:                                        {Cause: u},
		`creating Metric Alarm (connection refused): ValidationError: bad period`:        {Cause: u},
		`alarm "already exists" and page 'not found' have a bad period`:                  {Cause: u},
		`a_b.throttling["EOF"], rate-limit and alias/AccessDenied have a bad period`:     {Cause: u},
	} {
		if got := Judge(diag.List{{Summary: message}}); got != want {
			t.Errorf("%s:\n got %+v\nwant %+v", message, got, want)
		}
	}
}

func TestAManifestIsOnlyAName(t *testing.T) {
	const summary = "Failed to get resource {Object:map[apiVersion:apps/v1 kind:Deployment metadata:map[name:token namespace:default]]} from API"
	for detail, want := range map[string]bool{
		`deployments.apps "token" not found`:               true,
		`the server could not find the requested resource`: false,
		`deployments.apps "token" is forbidden`:            false,
	} {
		if got := Judge(diag.List{{Summary: summary, Detail: detail}}).NotFound; got != want {
			t.Errorf("%s: not found is %t", detail, got)
		}
	}
}

func TestJudgeWeighsEveryError(t *testing.T) {
	got := Judge(diag.List{
		{Severity: diag.Warning, Summary: "rate limit is near"},
		{Summary: "thing not found"},
		{Summary: "listing things", Detail: "status 503"},
	})
	if want := (Judgement{Cause: Unclassified, ReplyLost: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if Judge(nil).NotFound {
		t.Error("no error at all counts as not found")
	}
}
