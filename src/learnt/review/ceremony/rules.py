"""The tables that sort files into classes. Paths are matched in lower case."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Names of files and folders

POLICY = _any(
    r"/\.(?:learnt|claude|codex|gemini|opencode|cursor|agents|windsurf|husky|githooks)(?:/|$)",
    r"/(?:\.mcp\.json|opencode\.jsonc?|\.cursorrules|\.windsurfrules|\.gitattributes)$",
    r"/(?:agents|claude|gemini)(?:\.local|\.override)?\.md$",
    r"/\.github/(?:copilot-instructions\.md$|hooks/|instructions/)",
)
INFRA = _any(
    r"/(?:docker|container)file(?:[.-][^/]*)?$|/(?:docker-)?compose(?:[.-][^/]*)?\.ya?ml$",
    r"\.(?:dockerfile|dockerignore|tf|tfvars|tf\.json|hcl|bicep|nomad|nix|service|gitmodules)$",
    r"/(?:\.github/(?:workflows|actions)|\.circleci|\.buildkite|\.?ci|\.devcontainer|terraform|k8s)/",
    r"/(?:kubernetes|helm|ansible|pulumi|cloudformation|cdk)/|^/(?:infra|infrastructure|deploy|ops|docker)/",
    r"/(?:jenkinsfile|procfile|vagrantfile|caddyfile|nginx[^/]*\.conf|vercel\.json|cdk\.json)$",
    r"/(?:\.gitlab-ci|\.travis|\.drone|azure-pipelines|bitbucket-pipelines|cloudbuild|buildspec)\.ya?ml$",
    r"/(?:serverless|kustomization|skaffold|chart|render)\.ya?ml$|/(?:fly|netlify|wrangler)\.toml$",
    r"/deploy[^/]*\.(?:sh|ya?ml|rb|ps1)$",
)
MIGRATIONS = _any(
    r"/(?:migrations?|migrate|alembic|flyway|liquibase|db/(?:data|changelog))/",
    r"/(?:schema\.(?:rb|sql|prisma)|structure\.sql|v\d[\d._]*__[^/]*\.sql)$|\.(?:up|down)\.sql$",
)
AUTH_WORDS = _set(
    """auth authn authz oauth oidc openid saml sso ldap jwt jwks login logout signin signup session sessions
    permission permissions role roles rbac abac acl acls iam password passwords passwd credential credentials
    csrf cors mfa totp webauthn passkey passkeys security policies codeowners"""
)
AUTH_STEMS = ("authentic", "authoriz", "authoris")
DOCS = _any(
    r"\.(?:md|markdown|mdx|rst|adoc|asciidoc|org|tex)$",
    r"/(?:readme|licen[sc]e|copying|notice|authors|contributors|changelog|changes|news)(?:\.txt)?$",
    r"/(?:docs?|documentation)/.*\.(?:txt|png|jpe?g|gif|svg|webp|pdf)$",
)
TEST_NAMES = _any(r"/conftest\.py$|/(?:cypress|testdata|__snapshots__|__mocks__)/|\.cy\.[jt]s$")
CONFIG = _any(
    r"\.(?:ya?ml|toml|json[c5]?|ini|cfg|conf|properties|xml|plist|gradle|gradle\.kts|csproj|sln|gemspec)$",
    r"/\.[^/]+$|\.config\.[cm]?[jt]s$|/(?:requirements|constraints)[^/]*\.(?:txt|in)$",
    r"/(?:makefile|justfile|gemfile|pipfile|podfile|go\.mod|cmakelists\.txt|setup\.py|mix\.exs)$",
)
FRONTEND = _any(
    r"\.(?:css|scss|sass|less|styl|html?|[jt]sx|vue|svelte|astro|erb|haml|slim|hbs|ejs|pug|twig|liquid)$",
    r"\.(?:jinja2?|heex|cshtml|razor|blade\.php|xaml|storyboard|svg|png|jpe?g|gif|webp|ico|woff2?|ttf)$",
    r"/(?:components?|views|styles|frontend|ui|hooks|static|public|assets|widgets)/.*\.(?:[cm]?[jt]s|dart)$",
    r"/(?:tailwind|postcss)\.config\.|\.component\.ts$",
)
LOCK = _any(r"(?:\.lockb?|[.-]lock\.(?:json|ya?ml|hcl)|\.lockfile|shrinkwrap\.json|/go\.sum|\.resolved)$")
GENERATED = _any(
    r"(?:\.min\.(?:js|css)|\.(?:js|css)\.map|_pb2(?:_grpc)?\.pyi?|\.pb\.(?:go|cc|h)|\.(?:g|freezed)\.dart)$",
    r"\.designer\.cs$|\.snap$",
)
API_WORDS = _set(
    """api apis route routes router routers controller controllers endpoint endpoints urls schema schemas
    serializer serializers resolver resolvers openapi swagger graphql graphqls gql proto thrift"""
)
# Here a new file is a new endpoint.
ROUTE_FILE = _any(
    r"/(?:pages|server)/api/.*\.[cm]?[jt]sx?$|/app/(?:.*/)?route\.[jt]s$|/\+server\.[jt]s$",
    r"/(?:server/routes|netlify/functions|supabase/functions)/.*\.[jt]s$",
)

# Changed lines. A pattern runs only if one of its words is there, which is many times faster.

GENERATED_MARK = re.compile(
    rb"^\W*(?:@generated\b|(?:code |this file (?:is|was) )?(?:auto-?)?generated\b.*do not (?:edit|modify))",
    re.IGNORECASE | re.MULTILINE,
)


class Content:
    def __init__(self, words: str, *patterns: str) -> None:
        self._words = words.split()
        self._pattern = "|".join(patterns)

    def is_in(self, lowered: str) -> bool:
        may_be = any(word in lowered for word in self._words)
        return may_be and re.search(self._pattern, lowered, re.MULTILINE) is not None


AUTH_CONTENT = Content(
    """auth jwt crypt argon2 passw permission role admin superuser staff login csrf secured anonymous
    permitall grant revoke policy""",
    r"authenticat|authori[sz]|oauth|(?<![a-z])(?:jwt|bcrypt|argon2|csrf|auth)(?![a-z])",
    r"(?:check|verify|hash|compare|reset)_?password|password_?(?:hash|verify|digest)",
    r"(?:login|permission|role|admin|auth)s?_?required",
    r"(?:has|check|requires?)_?(?:any_?)?(?:permission|role)",
    r"(?:requires?|with|use)_?(?:auth|login|admin)\b|authguard|permission_classes|\.role\s*[!=]=",
    r"\bis_?(?:admin|superuser|staff)\b|\.admin\?|@secured|rolesallowed|allowanonymous|permitall",
    r"\b(?:grant|revoke) (?:all|select|insert|update|delete|usage|execute)\b",
    r"\b(?:create|alter|drop) policy\b",
)
MIGRATION_CONTENT = Content(
    "table index column migration",
    r"\b(?:create|alter|drop|truncate)\s+(?:unique\s+)?(?:table|index|column)\s",
    r"activerecord::migration|migrations\.migration|ecto\.migration|migrationbuilder|migrationinterface",
    r"\bop\.(?:create|drop|add|alter)_|\.(?:create|alter|drop)table\(",
)
INFRA_CONTENT = Content(
    "apiversion awstemplate aws:: aws-cdk aws_cdk pulumi",
    r"^apiversion:\s|awstemplateformatversion|\baws::\w+::|aws[-_]cdk|@pulumi/|^import pulumi",
)
_VERB = "(?:get|post|put|patch|delete|head|options|all|any)"
_QUOTE = "[\"'`]"
# A fixed first character lets `re` skip ahead, so each line comes stripped, after a newline.
_ENDPOINTS = (
    rf"@(?!\w*\.?mock)[\w.]+\.(?:{_VERB}|route|api_route|websocket)\(",  # Flask, FastAPI
    rf"@(?:{_VERB}|query|mutation|subscription|api_view|action|path)(?:\(|\n)",  # NestJS, JAX-RS, DRF
    rf"@(?:{_VERB}|request)mapping\b",  # Spring
    rf"\[(?:http{_VERB}\b|route\(|(?<=#\[){_VERB}\()",  # ASP.NET, Symfony, Actix, Rocket
    rf"\.{_VERB}\(\s*{_QUOTE}/[^\"'`\n]*{_QUOTE}\s*(?:,(?!\s*\w+=[^>])|\)\s*\{{)",  # Express, Gin, chi
    rf"\.(?:map{_VERB}|add_url_rule|add_api_route|add_route)\(",
    rf"\.(?:route|handle|handlefunc)\(\s*(?:{_QUOTE}|\{{)",
    rf"route(?:::(?:{_VERB}|\w*resource)|r\.(?:register|{_VERB}))\(",  # Laravel, DRF
    rf"\n(?:urlpatterns.*\[)?(?:re_path|path|url)\(\s*r?{_QUOTE}.*,",  # Django
    rf"\n(?:{_VERB}(?: +[\"':]|\(\"/[^\"\n]*\"\) *\{{)|resources? +[:\"])",  # Rails, Phoenix, Ktor
    r"\n(?:rpc \w+ *\(|(?:extend )?type (?:query|mutation|subscription)\b)",
    r": \w+procedure\s*\.",  # tRPC
    rf"\nexport (?:async function|function|const) {_VERB}\b",  # Next.js, SvelteKit
)
ENDPOINT_PATTERNS = tuple(map(re.compile, _ENDPOINTS))
OPENAPI_OPERATION = re.compile(rf"^\s*[\"']?(?:/[^\s\"']*|{_VERB})[\"']?\s*:", re.MULTILINE)
GRAPHQL_FIELD = re.compile(r"^\s*\w+\s*(?:\(|:)", re.MULTILINE)
