"""Every address. A parameter is named for its table, which the test of all guards relies on."""

from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.i18n import set_language

from annotator.web import (
    accounts,
    datasets,
    jobs,
    queue,
    review,
    rounds,
    settling,
    sign_in,
    studies,
    team,
    tokens,
)

study = [
    path("", studies.overview, name="study"),
    path("settings/", studies.edit, name="study-settings"),
    path("history/", studies.history, name="history"),
    path("team/", team.members, name="team"),
    path("rounds/", rounds.index, name="rounds"),
    path("rounds/new/", rounds.start, name="round-new"),
    path("rounds/practice/", rounds.start_practice, name="practice-new"),
    path("datasets/", datasets.index, name="datasets"),
]
round_ = [
    path("", rounds.detail, name="round"),
    path("close/", rounds.close, name="round-close"),
    path("reopen/", rounds.reopen, name="round-reopen"),
    path("release/", rounds.release_rest, name="round-release"),
    path("reviewers/", rounds.change_reviewers, name="round-reviewers"),
    path("pages/", settling.index, name="round-pages"),
    path("next/", queue.next_page, name="review-next"),
    path("mine/", queue.progress, name="my-reviews"),
]
round_page = [
    path("", settling.compare, name="compare"),
    path("reset/", settling.reset, name="compare-reset"),
    path("comment/", settling.comment, name="compare-comment"),
    path("leave-out/", settling.leave_out, name="leave-out"),
    path("send-back/", settling.send_back, name="send-back"),
]
assignment = [
    path("", review.edit, name="review"),
    path("draft/", review.save_draft, name="review-draft"),
    path("version/", review.choose_version, name="review-version"),
    path("skip/", queue.skip, name="review-skip"),
    path("flag/", queue.flag, name="review-flag"),
    path("feedback/", queue.feedback, name="review-feedback"),
]

urlpatterns = [
    path("", studies.home, name="home"),
    path("sign-in/", sign_in.SignIn.as_view(), name="sign-in"),
    path("sign-out/", login_not_required(auth.LogoutView.as_view()), name="sign-out"),
    path("language/", login_not_required(set_language), name="language"),
    path("join/<token>/", accounts.follow_link, name="join"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/", tokens.index, name="tokens"),
    path("account/tokens/<int:token_id>/revoke/", tokens.revoke, name="token-revoke"),
    path("studies/new/", studies.create, name="study-new"),
    path("studies/sample/", studies.add_sample, name="study-sample"),
    path("studies/<int:study_id>/", include(study)),
    path("members/<int:member_id>/role/", team.change_role, name="member-role"),
    path("members/<int:member_id>/remove/", team.remove, name="member-remove"),
    path("invitations/<int:invitation_id>/withdraw/", team.withdraw, name="invitation-withdraw"),
    path("rounds/<int:round_id>/", include(round_)),
    path("compare/<int:round_page_id>/", include(round_page)),
    path("reviews/<int:assignment_id>/", include(assignment)),
    path("datasets/<int:dataset_version_id>/", datasets.detail, name="dataset"),
    path("jobs/<int:job_id>/", jobs.progress, name="job"),
    path("jobs/<int:job_id>/cancel/", jobs.cancel, name="job-cancel"),
    path("jobs/<int:job_id>/retry/", jobs.retry, name="job-retry"),
    path("jobs/<int:job_id>/overtake/", jobs.overtake, name="job-overtake"),
    path("", include("annotator.web.collection.urls")),
    path("", include("annotator.web.rubrics.urls")),
    path("", include("annotator.web.agreement.urls")),
    path("", include("annotator.web.learning.urls")),
    path("", include("annotator.web.importing.urls")),
    path("", include("annotator.web.exporting.urls")),
    path("", include("annotator.web.report.urls")),
    path("", include("annotator.web.archive.urls")),
    path("", include("annotator.web.operations.urls")),
    path("", include("annotator.web.posts.urls")),
    path("", include("annotator.web.sentences.urls")),
    path("", include("annotator.api.urls")),
]
