jailbox-audit-log(5)

# NAME

jailbox-audit-log - the signed record of a Jailbox session, format 1

# DESCRIPTION

A session's _audit.log_ has an entry for each call, served or refused, and each
change of state. The _buyer_ is the project's owner. The log never holds a
file's content. A run's log holds its terms and connections, but not which files
it used.

An entry is written before the agent gets its reply. The first, the last and
each *write_intent* are synced at once, and the others within a second. The
Ed25519 key is made for the session and never leaves *jailbox-auditor*.

# LINES

Each entry is one compact JSON object of at most 8 MiB, followed by LF. Its
first member is *seq*, which counts from 0 and gives the order. It has a
*timestamp* such as 2026-12-01T09:12:45.006Z, an *operation*, and *prevHash*:
the hash of the previous line without its newline, or "genesis" in entry 0. The
last member is *signature*, which signs the line's bytes without the newline
and without the text *,"signature":"..."*.

A hash is "sha256:" and 64 lower-case hex digits. Signatures and 32-byte keys
are in standard, padded base64. Empty members are left out. Readers should pass
over members and operations that they do not know.

Controls and all characters outside ASCII are *\\u* escapes. A text over 4096
bytes is cut and ends in U+2026. Bytes that are not UTF-8 become U+FFFD, and
*pathBase64*, *fromBase64* or *tempNameBase64* then holds the exact name.

# ENTRIES

Calls, *egress* and *request* have *blocked*, and if that is true, *blockReason*.

*session_start*
	Entry 0 has *format* (1), *session*, *publicKey*, *transport*, *mode*,
	*permissions* (the booleans *read* and *write*), the lists *scope*,
	*exclude*, *allow* and *walls*, and *limits* (*reads*, *writes*,
	*durationSeconds*, *fileSizeBytes* and *writtenBytes*; 0 is none). It may
	have *strict*, and *sovguard*, the scanner's address.

	An undo adds *undoes*, a session's ID. An apply adds *stage*, and *applies*,
	the session that last used it. A run adds *program*, any *workspace*, and
	the banner's lists *shares*, *network* and *channels*, without any values.
	An image adds *image* and *imageDigest*, and a VM *accelerator* (kvm or tcg).

*read*, *list_dir*, *search*, *write*
	A call has *tool*; *path*, resolved and relative unless it was refused
	before that; the file's *contentHash* and *sizeBytes*; and *approved*, true
	only if the buyer approved. A *write* has *kind* (write, move, delete or
	mkdir), a move's *from*, and through a relay *delivery*, a hash of the
	call's ID and arguments. A call may have *detail*, *sovguardScore* (up to 1)
	with *reasons*, and *runsOnHost*, a list of paths.

	Hashes and sizes are those of the file with its stand-ins. A withheld file's
	hash is made with a key.

*write_intent*
	This precedes each *write*, with its members, *tempName*, and if the path
	existed *oldHash* and *oldMode* (as "0644"). Several intents may precede
	their writes, which follow in the same order. If none follows, compare the
	file with both hashes.

*egress*
	A run first used a destination, or was refused one. It has *protocol* (tcp,
	udp, dns, icmp or ip), *host*, *address*, *port*, and a *count* of attempts.
	The counts of repeated refusals add up. In a flood, entries name no
	destination. Connections through *--port* and *--host-port* have no entries.

*allow*, *publish*
	The buyer opened a *host*, perhaps with a *detail*, or published a *port*.

*request*
	A request to a credential's host has *method*, *host*, *port*, a normalised
	*path* of up to 2,048 bytes without its query, any *status*, and the
	*credential* that was used. A broken-off answer or a repeat with a new key
	gets a second entry. Without *method*, TLS failed or the bytes were no request.

*exec*, *exec_end*
	A second *program* starts and ends, paired by *number*. *exitStatus* is
	absent if it did not start or lost its client.

*branch*
	An apply or undo moved *ref* between the commits *from* and *to*; one is
	absent before a first commit. *repository* names a nested repository.

*pre_scan*
	This has *directoryHash*, and the counts *files*, *hidden* and *withheld*.

*state*
	This has *from*, *to* and *reason*. After *extend*, the states are equal and
	*limits* has the new ones.

*session_resume*
	This has the members of *session_start*, and its new *publicKey* signs it
	and what follows. The terms are never wider, except for extended limits. The
	state is pending again, and the *write* of any open intent comes next.

*session_end*
	The last entry has *outcome*, *reason*, *counts* (*reads*, *writes*,
	*blocked* and *writtenBytes*), and *exitStatus* if a run ended by itself.

# VERIFYING

Anyone can sign a log, so a key proves something only if it is _pinned_: known
from outside the log. *jailbox verify* takes its pins from *--key*, or else from
_session.json_ in this machine's state directory, never from one that came with
the log. That record also holds a _checkpoint_, the count and hash of the synced
entries, which reveals a shortened log. A key may be base64, PEM or a file;
repeat *--key* for a resumed session. The exit status is:

*0*, intact
	Every entry is signed and chained, the session ended, and every key is pinned.

*1*, altered
	An entry was changed, added, removed or moved, or the log is unreadable or
	disagrees with the record. Added CRLF or a byte order mark counts too.

*3*, unproven
	The log is consistent, but has not ended, has a torn last line, or has an
	unpinned key. Without a checkpoint, a shortened log looks like this.

*--json* prints *verdict*, *session*, *entries* (those that passed), *headHash*,
*ended*, *torn*, *problems* and, where they apply, *outcome*, *firstBadEntry* and
*unpinnedKey*. *jailbox log --json* prints the entries as one array. It verifies
nothing, and exits with 1 after a damaged line other than a torn last one.

# ATTESTATIONS

When the buyer accepts, *jailbox-relay*(1) signs _attestation.json_. It is one
compact object of under 1 MiB, signed as an entry is, with these members:

*format*, *jobId*, *sessionId*, *timestamp*, *sessionDuration*
	1; the relay's names and clock; and the seconds since the session was first active.

*filesRead*, *filesWritten*, *commandsRun*, *operationsBlocked*
	The unblocked reads, writes and calls, and the blocked calls. Each is the
	larger of what the relay saw and what the last checkpoint reported.

*refusedByRelay*
	The calls that never reached the buyer or the log.

*buyerAborted*, *completedClean*
	False and true, since only an accepted session is attested.

*mode*, *permissions*, *jobPermissions*
	The buyer's terms on joining, and what the relay let through.

*relayKey*, *sessionKeys*
	The signing key, and each key that the buyer announced.

*checkpoint*
	The last *seq* and *headHash* that the buyer sent, or null.

*jailbox verify --attestation* _FILE_ compares these with the log, by default the
one beside _FILE_. The relay's key is pinned by *--key* or by _session.json_,
which has the first key that the relay showed. The attestation then pins the
log's keys. A resume that never became active needs no listed key if the
checkpoint covers it.

The status is also 1 if the attestation is altered or re-indented, disagrees
with the log, or has another signer than the record. It is also 3 if the relay's
key is unpinned, there is no checkpoint, or anything but *state* and
*session_end* follows that. If calls follow, each count must lie between the
log's counts at the checkpoint and at its end.

With *--json*, a soundly signed one adds *attestation*: *jobId*, *timestamp*,
*relayKey*, *relayKeyPinned*, *entries* (up to the checkpoint) and the four counts.

# EXAMPLE

This checks a log with Node.js alone. Save it as _check.cjs_ and run
*node check.cjs* _LOG_ _KEY_, with the key in base64. It does not follow
*session_resume*.

```
const { createHash, createPublicKey, verify } = require("crypto");
const assert = require("assert"), [log, base64] = process.argv.slice(2);
const x = Buffer.from(base64, "base64").toString("base64url");
const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
const lines = require("fs").readFileSync(log, "latin1").split("\\n");
assert.equal(lines.pop(), "", "torn");
let prev = "genesis";
for (const [seq, line] of lines.entries()) {
  const [, body, sig] = line.match(/^(.*),"signature":"([^"]*)"}$/);
  const signed = Buffer.from(body + "}", "latin1"), entry = JSON.parse(signed);
  assert(verify(null, signed, key, Buffer.from(sig, "base64")), `entry ${seq}`);
  assert(entry.seq === seq && entry.prevHash === prev, `entry ${seq}`);
  prev = "sha256:" + createHash("sha256").update(line, "latin1").digest("hex");
}
assert.equal(JSON.parse(lines.at(-1)).operation, "session_end", "not ended");
console.log("intact");
```

# SEE ALSO

*jailbox*(1), and _docs/limits.md_ for what a log cannot prove.
