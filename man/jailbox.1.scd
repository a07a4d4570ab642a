jailbox(1)

# NAME

jailbox - let an untrusted AI agent work in one folder

# SYNOPSIS

*jailbox* _COMMAND_ [_ARGUMENTS_] [_OPTIONS_]++
*jailbox* _DIR_ *--uid* _TOKEN_ [_OPTIONS_]

# DESCRIPTION

Jailbox confines an agent to one project and keeps a signed log. *j41-jailbox*
is a second name for the program. *jailbox* _COMMAND_ *--help* lists the options
that each command takes, and *--version* prints the version.

# STARTING A SESSION

*run* [_DIR_] *--* _COMMAND_...
	Run a program in a sandbox, on a lasting copy of the project, its _stage_.

*claude*, *codex*, *gemini*, *opencode*, *aider* [*--* _ARGS_...]
	Like *run --write*, with all that this agent needs.

*mcp* _DIR_
	Serve file tools to an MCP client on standard input and output. The session
	begins at the first call, and completes when input closes or SIGINT or
	SIGTERM arrives. After an abort, it refuses every call until then.

*connect* _DIR_
	Serve a remote agent through a relay. The word *connect* may be left out. It
	asks before it connects, so without a terminal it needs *--yes*.

*share* _DIR_
	Like *connect*, with a private relay. It takes *--listen*, *--cert*, *--key*,
	*--allow-plain-http*, *--url*, *--proxy* and *--origin* from *jailbox-relay*(1).

# STEERING A SESSION

A command means the live session of the project around the current folder, or
else its newest, or else the only live one. *--session* _ID_ picks another.

*status*, *sessions* [*--all*]
	List the live sessions; or this project's past and live ones, or every
	project's.

*attach* [*--console*]
	Open a session's console, or the terminal of a detached run.

*exec* *--* _COMMAND_...
	Run a second command in the sandbox of a live run.

*approve* _ID_ [*--folder* [_FOLDER_] [*--removals*]]
	Let a waiting change land. *--folder* also approves later writes below that
	folder, and *--removals* adds deletions and moves.

*reject* _ID_ [*--reason* _TEXT_]
	Refuse a waiting change, and tell the agent why.

*pause*, *resume*
	Refuse all calls, or hold every process of a run still; and go on. The time
	limit keeps counting.

*extend*
	Raise *--max-reads*, *--max-writes* or *--max-duration* to a new total.

*allow* _HOST_[:_PORT_], *publish* _PORT_
	Do what *--allow-host* or *--port* does, for the rest of a live run, even
	under *--network none*.

*accept*, *abort*
	End a session as completed or as aborted. What has landed stays.

*web* [*--listen* 127.0.0.1:_PORT_]
	Open a local page for all sessions and stages.

# REVIEWING AND CHECKING

*--yes* skips a command's question, and *--dry-run* changes nothing. If several
stages have changes, choose one with *--stage*.

*stages* [*--all*]
	List this project's stages, or every project's, and what waits in each.

*review*, *apply* [_PATH_...], *discard* [_PATH_...]
	Go through a stage's changes, bring them into the project, or throw them away.

*diff* [_PATH_...] [*--stat*]
	Print a stage's changes as a patch for *git apply*, with any stand-ins. If no
	stage has changes, or with *--session*, print what a session changed.

*undo* [_PATH_...] [*--last* _N_]
	Take back a session's changes, or only the newest _N_.

*prune* [*--older-than* _TIME_]
	Remove undo data, discarded work, and unused stages, images and disks, after
	30 days by default; 0 means any age. Logs stay, and so do stages that hold
	work. *--session* prunes one session at any age.

*scan* [_DIR_] [*--include-ignored*]
	Show what would be kept from an agent, and why.

*log* [_LOG_], *verify* [_LOG_] [*--key* _KEY_]... [*--attestation* _FILE_]
	Show or check a log; see *jailbox-audit-log*(5).

*doctor*
	Try each wall, check the configuration, and print the fix for what is missing.

# OPTIONS

## Access

*--read*, *--write*, *--readonly*
	The agent may only read (the default), or may write too. *--readonly* wins
	over *--write*.

*--supervised*, *--standard*
	Changes wait for you (the default), or land without asking. Dangerous ones
	are then refused by tools, and keep waiting in a run.

*--stage* _NAME_
	Work on that stage, named with up to 64 letters, digits, - and \_.
	Tools then change it without asking, for one review later.

*--scope* _GLOBS_
	Show only what matches, from the project's top. *run* refuses this.

*--exclude* _GLOB_
	Hide what matches, in any letter case.

*--allow* _GLOB_
	Show what matches as it is, although it is hidden or holds a secret. A plain
	path means that one file, and a hidden folder must be spelled out. Nothing
	allows tools to write under _.git_ or _.j41_.

These three may be repeated, and take lists with commas. A glob may have *\**,
*?*, *[a-z]*, *\*\** and *{a,b}*, and *\\* escapes. In the last two options, a
wildcard without a slash matches at any depth. Ranges such as *{1..9}* and
groups such as *@(a|b)* are refused.

## Limits

0 means no limit. The first three defaults hold only through a relay.

*--max-reads* _N_, *--max-writes* _N_
	The defaults are 500 and 100. Listings and searches count as reads. Tools
	also write at most 500 MiB in a session.

*--max-duration* _TIME_
	Abort after a time such as _90m_ or _1h30m_; a bare number means seconds, and
	must be at least 60. The default is _4h_. A run's processes get SIGTERM and
	five seconds to save.

*--max-file-size* _SIZE_
	The default is _10M_, and the most is _32M_, which 0 also gives.

*--max-memory* _SIZE_, *--max-cpus* _N_, *--max-tasks* _N_
	The defaults are 512M, 1 and 256 for the tools' worker, and none for a run.
	They need a cgroup; *doctor* says whether you have one. Otherwise only
	rlimits apply, and nothing bounds the CPU.

## Walls

*--runtime* *auto*|*gvisor*|*runc*|*bwrap*|*vm*
	Choose what stands around the agent besides bwrap. For tools, *auto* takes
	the first of gVisor, runc (also called *docker*) and bwrap that works. A run
	can have *bwrap*, its default, *gvisor* or *vm*.

*--strict*
	Demand gVisor or a VM, and refuse what SovGuard should scan but cannot.

## Run

*--detach*
	Return once the sandbox stands. A pipe gets the session's ID.

*--direct*
	Show the project itself, with masks over secret names. There is no review,
	no undo, and no guard for git's hooks and config.

*--mount* _PATH_[*:ro*|*:rw*], *--snapshot* _PATH_
	Share this too, read-only by default; or share a writable copy that never
	flows back.

*--protect-git*, *--no-protect-git*
	By default, a repository in a share is staged if writable, or its _.git_ masked.

*--toolchains*, *--no-toolchains*, *--caches*, *--no-caches*
	By default, your toolchains and package caches are shared.

*--profile* _NAME_
	Use the private home of that name, which other projects may share.

*--network* *public*|*allowlist*|*none*
	Reach all public addresses (the default), allowed hosts only, or none.
	Allowed private addresses are open in each mode.

*--allow-host* _NAME_[:_PORT_], *--allow-network* _CIDR_
	Reach this host, even at a private address; or these private addresses.

*--host-port* _N_, *--port* _N_
	Reach a TCP port of the host's loopback, or publish one of the sandbox's there.

*--env* _NAME_[=_VALUE_], *--env-file* _FILE_
	Pass on or set variables. The file has _NAME_=_VALUE_ lines, and nothing in
	it is expanded.

*--secret* _NAME_[=_SOURCE_]
	Set a variable without showing it on a command line. _SOURCE_ is
	*env:*_VARIABLE_, *file:*_PATH_, or *cmd:*_COMMAND_, which runs on the host.

*--credential* _NAME_[=_SOURCE_]
	Let the command use a service's key, but not read it.

*--ssh-agent*, *--gpg-agent*
	Share every key in your SSH agent, with a copy of _known_hosts_; or GnuPG's
	restricted socket, which signs and decrypts.

*--clipboard*
	Let the command write to your terminal's clipboard, though never read it.

*--ca-bundle* _FILE_
	Trust these PEM certificates too.

*--image* _REF_, *--dockerfile* _FILE_
	Use an image's programs in place of the host's. _REF_ is a name as Docker
	takes it, *docker-archive:*_FILE_, *oci-archive:*_FILE_ or *oci:*_FOLDER_[:_TAG_].

*--docker*
	Give the command its own Docker engine. This implies *--runtime vm*.

*--max-disk* _SIZE_, *--vm-kernel* _FILE_
	Set the size of a VM's disk and of the largest image (20G by default); or
	boot another kernel. Each is refused in a run that has no use for it.

## Others

*--uid* _TOKEN_, *--relay* _URL_
	The job's token and its relay, by default _https://api.junction41.io_.

*--resume* [_TOKEN_]
	Go on with the relay session that a crash cut off. A reconnect _TOKEN_ can
	replace the UID. If there is nothing to resume, it fails, or with *--yes*
	starts a new session.

*--sovguard-key* _KEY_, *--sovguard-url* _URL_
	Send what tools read and write to the remote scanner SovGuard, by default at
	_https://api.sovguard.io_.

*--upstream-proxy* [http://][_USER_:_PASSWORD_@]_HOST_[:_PORT_]|*none*
	Connect through this HTTP proxy.

*--dir* _DIR_, *--workspace* _NAME_
	Name the project, or take the settings of that section of _config.toml_.

*--verbose*
	Show each sandbox's command line, and all that a stage replaces or omits.

# CONFIGURATION

Flags beat the environment, which beats _$XDG_CONFIG_HOME/jailbox/config.toml_.
There, a workspace beats the defaults. All values of *exclude* add up, and flags
add to the lists of a run. Paths start with / or ~/.

```
[defaults]
exclude = ["*.sqlite", "dumps"]

[workspaces.shop]
dir = "~/src/shop"
write = true
network = "allowlist"
allow_hosts = ["github.com"]
```

The switches are *write*, *readonly*, *standard*, *supervised*, *strict*, *yes*,
*verbose*, *direct*, *protect_git*, *toolchains*, *caches*, *detach*,
*clipboard*, *ssh_agent*, *gpg_agent* and *docker*.

The lists are *scope*, *exclude*, *allow*, *mounts*, *snapshots*, *allow_hosts*,
*allow_networks*, *host_ports*, *ports*, *env*, *env_files*, *secrets* and
*credentials*. They may be named in the singular. An empty *scope* allows nothing.

The other keys are *max_reads*, *max_writes*, *max_duration*, *max_file_size*,
*max_memory*, *max_cpus*, *max_tasks*, *max_disk*, *runtime*, *relay*,
*sovguard_url*, *upstream_proxy*, *profile*, *network*, *image*, *dockerfile*,
*vm_kernel* and *ca_bundle*. A workspace also has *dir*, *stage* and *command*,
the words that *run* starts if it is given none. The sections *presets* and
*credentials* are in _docs/presets.md_ and _docs/credentials.md_.

# JSON

With *--json*, commands print these forms. A question mark means that a member
may be absent. Bytes that are not UTF-8 become U+FFFD.

*share*, *web*
	The first prints _{apiUrl, jobId, agentToken, mcpUrl}_ once the session is
	active. The second prints _{url}_, and opens no browser.

*status*
	_[{id, project, kind, program, stage, started, terminal, state, mode, walls,
	counts, limits, secondsLeft, pending: [{id, tool, path}]}]_. The terminal is
	own, detached or attached.

*sessions*
	_[{id, project, kind, state, started, counts: {reads, writes, blocked,
	writtenBytes}}]_, newest first. The kind is mcp, relay, run, apply or undo. A
	session without an end has the state died, and null counts if 0.1.0 began it.

*stages*
	_[{name, project, live, changes}]_. The count is null if the project is gone.

*diff*
	_{session, files: [{path, status, from?, patch}]}_. The status is added,
	deleted, modified or renamed. A stage gives _stage_ for _session_, and its
	files may have _flags_, _conflict_ and _barred_ (why it cannot land). With
	*--stat*, its text files have _added_ and _removed_ for _patch_.

*undo*
	_{session, dryRun, log, actions: [{action, path, from?}], left: [{path,
	reason}]}_. An action is restore, remove or move.

*prune*
	_{dryRun, bytes, sessions: [{session, project, bytes}], stages, images,
	disks}_. The last three list _{path, bytes}_.

*scan*
	_{version: 1, project, files, bytes, findings: [{path, folder, cause,
	allowed}], skippedFolders, ignoredFiles, omitted}_. The last two are counts,
	and findings beyond about 80,000 are omitted. The cause is secret-name,
	reserved, excluded, content or unread. Content adds up to 20
	_secrets: [{rule, line}]_, and _replaced_, which is false for a withheld
	file. Unread adds a _reason_, too-large or unreadable.

*doctor*
	_{format: 1, ok, walls, checks: [{name, status, detail, fix}]}_. The status
	is ok, missing, warning or failed, and the fix may be null.

# HIDDEN NAMES

These are hidden at any depth and in any letter case:

```
.git .j41
.env .env.* .env-* .env_* .env~ *.env .envrc .envrc.* .flaskenv .dev.vars*
id_rsa* id_dsa* id_ecdsa* id_ed25519* ssh_host_*_key secring.gpg wallet.dat
*.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.keytab
.ssh .gnupg .password-store .secrets .aws .azure .kube .config/gcloud
.npmrc .yarnrc.yml .pypirc .netrc _netrc .git-credentials .gem/credentials
.cargo/credentials{,.toml} .m2/settings.xml .composer/auth.json
.config/gh/hosts.yml .docker/config.json .dockercfg .s3cfg .boto
kubeconfig *.kubeconfig rclone.conf .vault-token .oci .databrickscfg
.terraformrc credentials.tfrc.json *.tfstate *.tfstate.backup *.tfvars
service{-,_}account*.json client_secret*.json
application_default_credentials.json .pgpass .my.cnf .mylogin.cnf .htpasswd
{credentials,.credentials,secrets}.{json,yml,yaml,toml}
*.tfvars.json serviceAccountKey.json configstore/firebase-tools.json
.fly/config.yml doctl/config.yaml containers/auth.json sops/age/keys.txt
com.vercel.cli/auth.json .config/netlify/config.json
.wrangler/config/default.toml .config/composer/auth.json pypoetry/auth.toml
glab-cli/config.yml .authinfo huggingface/{token,stored_tokens} kaggle.json
.claude.json .claude.json.* .codex/auth.json opencode/{auth,mcp-auth}.json
oauth_creds.json mcp-oauth-tokens* a2a-oauth-tokens.json .mcp-auth
github-copilot/{apps,hosts}.json .copilot/config.json
.config/cursor/auth.json playwright/.auth
.vault{_,-}pass* vault{_,-}pass{,word}.txt fish_history .histfile .zhistory
.{bash,zsh,sh,python,node_repl,irb,psql,mysql,sqlite,rediscli}_history
```

Names that end in _.example_, _.sample_, _.template_, _.dist_ or _.pub_ are not,
nor are _example.env_, _sample.env_ and _template.env_, nor the trust stores
_cacert.pem_, _cacerts.pem_, _ca-certificates.pem_, names that end in
_ca-bundle.pem_, and _ssl/cert.pem_ in a conda environment. The copies that Emacs
and Vim make of a hidden file, such as _#.env#_ and _..env.swp_, are hidden too,
as is _.jailbox-\*.tmp_, which a crash leaves until *undo*.

# ENVIRONMENT

*J41_JAILBOX_UID*, *SOVGUARD_API_KEY*
	Replace *--uid* and *--sovguard-key*, which *ps*(1) would show. A file _uid_
	in *CREDENTIALS_DIRECTORY* beats the first.

*J41_API_URL*, *J41_JAILBOX_RUNTIME*, *SOVGUARD_API_URL*, *https_proxy*, *HTTPS_PROXY*
	Replace *--relay*, *--runtime*, *--sovguard-url* and *--upstream-proxy*. A
	proxy in _config.toml_ beats one in these variables.

*no_proxy*, *NO_PROXY*, *NO_COLOR*, *SSL_CERT_FILE*, *NOTIFY_SOCKET*, *BROWSER*
	These have their usual meanings.

# FILES

State lies in _$XDG_STATE_HOME/jailbox/_, by default below _~/.local/state_.
Logs and undo data are in _sessions/ID/_, and private homes in _workspaces/_ and
_profiles/_. Beside them are _stages/_, _images/_, _vm/_, _logins/_,
_cache-records/_, _exposed/_, and the key of your shares, _share/relay.key_. If you remove
_stand-in-key_, changes to lines with the old stand-ins cannot land. Sessions
are also looked for in the default place, because MCP clients start servers
without *XDG_STATE_HOME*.

A relay session leaves its log and any attestation in the project, as
_.j41/audit.log_ and _.j41/attestation.json_.

# EXIT STATUS

The status is *0* for success, *1* for failure, *2* for wrong usage, and *4* if
the session was aborted or you declined to start it. *3* belongs to *verify*.

*run*, *exec*, and *attach* to a detached run otherwise exit with the command's
status, or 128+n for signal n. *scan* also exits with 1 if it finds a secret
that is not allowed, *doctor* if a check failed, and *apply* and *undo* if
anything that you asked for is left.

# SEE ALSO

*jailbox-relay*(1), *jailbox-audit-log*(5), and the guides in _docs/_.
