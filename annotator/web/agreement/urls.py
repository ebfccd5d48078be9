from django.urls import include, path

from annotator.web.agreement import downloads, views

agreement = [
    path("", views.items, name="agreement"),
    path("item/", views.item, name="agreement-item"),
    path("pairs/", views.pairs_and_rounds, name="agreement-pairs"),
    path("reviewers/", views.reviewers, name="agreement-reviewers"),
    path("table.csv", downloads.table, name="agreement-table"),
    path("bland-altman.<extension>", downloads.plot, name="agreement-plot"),
]
urlpatterns = [path("studies/<int:study_id>/agreement/", include(agreement))]
