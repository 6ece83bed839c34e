"""GitLab's REST API for merge requests, notes and labels, without Premium's scoped labels."""

import re
import zlib

from standins.forge import Account, Forge
from standins.server import Reply

PROJECT = r"/api/v4/projects/([^/]+)"
MERGE_REQUEST = PROJECT + r"/merge_requests/(\d+)"


class GitLab(Forge):
    project_id, project_path = 7, "acme/shop"
    token, duo_token, job_token = "glpat-standin-secret", "duo-standin-secret", "job-standin-secret"

    def __init__(self):
        super().__init__()
        self.accounts = {
            self.token: Account("project_7_bot"),
            self.duo_token: Account("ai-aftershock", ("read", "create", "label")),
            self.job_token: Account("contributor", ("read",)),
        }
        self.route("GET", "/api/v4/user", lambda request: _user(self.account(request).login))
        self.route("GET", PROJECT, self._project)
        self.route("GET", MERGE_REQUEST, self._show)
        self.route("PUT", MERGE_REQUEST, self._label)
        self.route("GET", MERGE_REQUEST + "/notes", self._notes)
        self.route("POST", MERGE_REQUEST + "/notes", self._create)
        self.route("PUT", MERGE_REQUEST + r"/notes/(\d+)", self._edit)
        self.route("DELETE", MERGE_REQUEST + r"/notes/(\d+)", self._delete)

    def variables(self, number=None):
        """Those of a detached merge request pipeline, or with no number those that every job has."""
        common = {
            "GITLAB_CI": "true",
            "GITLAB_TOKEN": self.token,
            "CI_SERVER_URL": self.url,
            "CI_API_V4_URL": f"{self.url}/api/v4",
            "CI_PROJECT_ID": str(self.project_id),
            "CI_PROJECT_PATH": self.project_path,
            "CI_PROJECT_URL": f"{self.url}/{self.project_path}",
            "CI_DEFAULT_BRANCH": "main",
        }
        if number is None:
            return common
        merge_request = self.merge_requests[number]
        return common | {
            "CI_PIPELINE_SOURCE": "merge_request_event",
            "CI_COMMIT_SHA": merge_request.head,
            "CI_MERGE_REQUEST_IID": str(number),
            "CI_MERGE_REQUEST_EVENT_TYPE": "detached",
            "CI_MERGE_REQUEST_PROJECT_ID": str(self.project_id),
            "CI_MERGE_REQUEST_PROJECT_PATH": self.project_path,
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": merge_request.base,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": merge_request.target,
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "",
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
        }

    def sandbox_variables(self):
        """Those of a Duo flow."""
        return {"GITLAB_TOKEN": self.duo_token, "GITLAB_BASE_URL": self.url, "CI_PROJECT_ID": str(self.project_id)}

    def account(self, request, right="read"):
        account = self.accounts.get(
            request.headers.get("PRIVATE-TOKEN") or request.headers.get("JOB-TOKEN") or request.token
        )
        if account is None:
            raise Reply(401, {"message": "401 Unauthorized"})
        if right not in account.may:
            raise Reply(403, {"error": "insufficient_scope", "error_description": "It requires higher privileges."})
        return account

    def _project(self, request, project):
        self.account(request)
        if project not in (str(self.project_id), self.project_path):
            raise Reply(404, {"message": "404 Project Not Found"})
        return {"id": self.project_id, "path_with_namespace": self.project_path, "default_branch": "main"}

    def _find(self, request, project, number, right="read"):
        self._project(request, project)
        self.account(request, right)
        if int(number) not in self.merge_requests:
            raise Reply(404, {"message": "404 Not found"})
        return self.merge_requests[int(number)]

    def _show(self, request, project, number):
        found = self._find(request, project, number)
        return {
            "iid": int(number),
            "sha": found.head,
            "author": _user(found.author),
            "labels": found.labels,
            "target_branch": found.target,
            "diff_refs": {"base_sha": found.base, "head_sha": found.head} if found.base else None,
            "web_url": f"{self.url}/{self.project_path}/-/merge_requests/{number}",
        }

    def _label(self, request, project, number):
        found = self._find(request, project, number, "label")
        if not request.json or request.json.keys() - {"add_labels", "remove_labels"}:
            raise Reply(400, {"error": "only add_labels and remove_labels are served"})
        added, removed = (request.json.get(key, "").split(",") for key in ("add_labels", "remove_labels"))
        found.labels = [label for label in dict.fromkeys(found.labels + added) if label and label not in removed]
        return self._show(request, project, number)

    def _notes(self, request, project, number):
        notes = self._find(request, project, number).comments
        notes, following = self.page(request, notes if request.query.get("sort") == "asc" else notes[::-1], 20)
        # Notes that the reader may not see are dropped after paging, so a short page is not the last.
        shown = [_note(note) for note in notes if note.body != "confidential"]
        return Reply(200, shown, {"X-Next-Page": following or ""})

    def _create(self, request, project, number):
        self._find(request, project, number, "create")
        return Reply(201, _note(self.comment(int(number), self.account(request).login, self._body(request))))

    def _edit(self, request, project, number, id):
        note = self._own(request, self._find(request, project, number, "edit"), id)
        note.body = self._body(request)
        return _note(note)

    def _delete(self, request, project, number, id):
        found = self._find(request, project, number, "delete")
        found.comments.remove(self._own(request, found, id))
        return Reply(204)

    def _own(self, request, merge_request, id):
        note = next((note for note in merge_request.comments if note.id == int(id)), None)
        if note is None:
            raise Reply(404, {"message": "404 Not found"})
        if note.author != self.account(request).login:
            raise Reply(403, {"message": "403 Forbidden"})
        return note

    def _body(self, request):
        body = request.json.get("body", "")
        if not body.strip() or len(body) > 1_000_000:
            raise Reply(400, {"message": "400 Bad request - Note is blank, or too long"})
        self.scan(body)
        self.set_off += re.findall(r"^/\w+", body, re.MULTILINE)
        return body.rstrip()  # as GitLab stores it


def _user(login):
    return {"id": zlib.crc32(login.encode()), "username": login}


def _note(note):
    return {"id": note.id, "body": note.body, "author": _user(note.author), "system": note.system}
