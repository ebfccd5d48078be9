from django.urls import include, path

from annotator.web.learning import assess, figures, plan, pretraining, run, runs, suggestions

study = [
    path("models/", runs.index, name="runs"),
    path("models/retrain/", runs.retrain, name="retrain"),
    path("models/remove-old/", runs.remove_old, name="remove-old-models"),
    path("models/unpin/", runs.unpin, name="unpin"),
    path("models/settings/", plan.edit, name="training-settings"),
    path("models/settings/published/", plan.use_published, name="training-published"),
    path("models/pretraining/", pretraining.index, name="pretraining"),
    path("models/pretraining/use/", pretraining.use, name="pretraining-use"),
    path("assess/", assess.index, name="assess"),
]
one_run = [
    path("", run.detail, name="run"),
    path("figure.<extension>", figures.figure, name="run-figure"),
    path("reveal/", run.look_at_test, name="run-reveal"),
    path("pin/", run.pin, name="run-pin"),
    path("model.zip", run.download, name="run-download"),
    path("second-look/", run.send_for_second_look, name="run-second-look"),
]

urlpatterns = [
    path("studies/<int:study_id>/", include(study)),
    path("runs/<int:run_id>/", include(one_run)),
    path("rounds/<int:round_id>/suggestions/", suggestions.switch, name="round-suggestions"),
    path("batches/<int:batch_id>/", assess.batch, name="batch"),
    path("assessments/<int:assessment_id>/", assess.detail, name="assessment"),
]
