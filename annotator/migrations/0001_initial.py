import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                (
                    "email",
                    models.EmailField(max_length=254, unique=True, verbose_name="Email address"),
                ),
                ("name", models.CharField(max_length=100, verbose_name="Name")),
                ("is_admin", models.BooleanField(default=False)),
                ("is_active", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Reason",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(blank=True, max_length=20)),
                ("wording", models.CharField(blank=True, max_length=60)),
                ("is_active", models.BooleanField(default=True)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="SearchAccount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "provider",
                    models.CharField(
                        choices=[("serpapi", "SerpApi"), ("dataforseo", "DataForSEO")],
                        max_length=20,
                        unique=True,
                    ),
                ),
                ("login", models.CharField(blank=True, max_length=200)),
                ("secret", models.CharField(max_length=200)),
                ("base_url", models.CharField(blank=True, max_length=200)),
                ("saved_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="Name")),
                (
                    "language",
                    models.CharField(
                        choices=[("ar", "Arabic"), ("en", "English")],
                        default="ar",
                        max_length=8,
                        verbose_name="Language of the pages",
                    ),
                ),
                (
                    "double_coded",
                    models.PositiveIntegerField(
                        default=100, verbose_name="Pages that two reviewers score"
                    ),
                ),
                (
                    "consensus_rule",
                    models.CharField(
                        choices=[
                            ("discussion", "Discussion: the lead records what the reviewers agree"),
                            ("third reviewer", "A third reviewer, blind, then the majority"),
                            ("majority", "Majority: the lead settles only ties"),
                            ("unanimous", "Unanimous only: pages with any difference are left out"),
                        ],
                        default="discussion",
                        max_length=20,
                        verbose_name="How differences are settled",
                    ),
                ),
                ("is_sample", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.BigIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("held", "On hold"),
                            ("open", "To do"),
                            ("flagged", "Flagged"),
                            ("done", "Submitted"),
                        ],
                        default="open",
                        max_length=20,
                    ),
                ),
                ("is_skipped", models.BooleanField(default=False)),
                (
                    "flag",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("broken", "The page is broken or incomplete"),
                            ("ineligible", "The page does not belong in this study"),
                        ],
                        max_length=20,
                    ),
                ),
                ("flag_note", models.TextField(blank=True)),
                ("seconds", models.PositiveIntegerField(default=0)),
                ("is_assisted", models.BooleanField(default=False)),
                ("is_carried", models.BooleanField(default=False)),
                ("draft", models.JSONField(null=True)),
                ("rival_draft", models.JSONField(null=True)),
                ("rival_tab", models.CharField(blank=True, max_length=40)),
                ("version", models.PositiveIntegerField(default=0)),
                ("tab", models.CharField(blank=True, max_length=40)),
                ("tab_sequence", models.PositiveIntegerField(default=0)),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consensus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answers", models.JSONField()),
                (
                    "how",
                    models.CharField(
                        choices=[
                            ("lone", "One review"),
                            ("agreed", "The reviewers agreed"),
                            ("majority", "By majority"),
                            ("lead", "Settled by the lead"),
                            ("imported", "Imported"),
                        ],
                        max_length=20,
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=40)),
                ("title", models.JSONField()),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("crawl", "Crawl"),
                            ("train", "Train"),
                            ("gpu", "Gpu"),
                            ("assess", "Assess"),
                        ],
                        max_length=20,
                    ),
                ),
                ("arguments", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting"),
                            ("running", "Running"),
                            ("done", "Finished"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("interruptions", models.PositiveIntegerField(default=0)),
                ("stage", models.JSONField(null=True)),
                ("done", models.PositiveIntegerField(default=0)),
                ("total", models.PositiveIntegerField(default=0)),
                ("seconds_left", models.FloatField(null=True)),
                ("cause", models.JSONField(null=True)),
                ("log", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("heartbeat_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("size", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batch",
                        to="annotator.job",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(blank=True, max_length=64)),
                ("final_key", models.CharField(blank=True, max_length=64)),
                ("declared_key", models.CharField(blank=True, max_length=64)),
                ("url", models.TextField(blank=True)),
                ("site", models.CharField(blank=True, max_length=255)),
                ("title", models.TextField(blank=True)),
                ("given_id", models.TextField(blank=True)),
                ("search_text", models.TextField(blank=True)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("search", "Search results"),
                            ("list", "Lists of addresses"),
                            ("table", "Tables"),
                            ("crawl", "Site crawls"),
                        ],
                        default="list",
                        max_length=20,
                    ),
                ),
                ("added_at", models.DateTimeField(auto_now_add=True)),
                ("staged_in", models.UUIDField(null=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("ok", "Saved"),
                            ("no_text", "No text found"),
                            ("not_html", "Not a web page"),
                            ("bad_address", "Not a web address"),
                            ("refused_address", "Address not allowed"),
                            ("robots", "Forbidden by robots.txt"),
                            ("not_found", "Not found"),
                            ("blocked", "Blocked by the site"),
                            ("http_error", "Error at the site"),
                            ("unreachable", "No connection"),
                            ("certificate", "Bad certificate"),
                            ("timeout", "Timed out"),
                            ("too_large", "Too large"),
                            ("redirects", "Too many redirects"),
                            ("unreadable", "Unreadable"),
                        ],
                        max_length=20,
                    ),
                ),
                ("cause", models.JSONField(null=True)),
                ("proposal", models.CharField(blank=True, max_length=20)),
                (
                    "decision",
                    models.CharField(
                        choices=[
                            ("undecided", "Not screened"),
                            ("included", "Included"),
                            ("excluded", "Excluded"),
                            ("duplicate", "Duplicate"),
                        ],
                        default="undecided",
                        max_length=20,
                    ),
                ),
                ("copy_group", models.BigIntegerField(null=True)),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="duplicates",
                        to="annotator.page",
                    ),
                ),
                (
                    "waits_for",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="pages",
                        to="annotator.job",
                    ),
                ),
                (
                    "reason",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="pages",
                        to="annotator.reason",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assessment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("given_id", models.TextField(blank=True)),
                ("url", models.TextField(blank=True)),
                ("title", models.TextField(blank=True)),
                ("language", models.CharField(blank=True, max_length=8)),
                ("keys", models.JSONField(default=list)),
                ("signature", models.BinaryField(default=bytes)),
                ("quality", models.FloatField(null=True)),
                ("verdict", models.JSONField(null=True)),
                ("cause", models.JSONField(null=True)),
                ("signals", models.JSONField(null=True)),
                ("blocks", models.JSONField(default=list)),
                ("text", models.TextField(blank=True)),
                ("readers", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assessments",
                        to="annotator.batch",
                    ),
                ),
                ("pages", models.ManyToManyField(related_name="+", to="annotator.page")),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.PositiveIntegerField()),
                ("answers", models.JSONField()),
                ("highlights", models.JSONField(default=list)),
                ("note", models.TextField(blank=True)),
                ("is_blind", models.BooleanField()),
                ("submitted_at", models.DateTimeField(auto_now_add=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="annotator.assignment",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="blind_review",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="annotator.review",
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="review",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="annotator.review",
            ),
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("review", "Review"),
                            ("practice", "Practice"),
                            ("imported", "Imported answers"),
                        ],
                        default="review",
                        max_length=20,
                    ),
                ),
                ("reviewers_a_page", models.PositiveSmallIntegerField(default=1)),
                ("is_stratified", models.BooleanField(default=False)),
                ("seed", models.PositiveIntegerField(default=0)),
                (
                    "consensus_rule",
                    models.CharField(
                        choices=[
                            ("discussion", "Discussion: the lead records what the reviewers agree"),
                            ("third reviewer", "A third reviewer, blind, then the majority"),
                            ("majority", "Majority: the lead settles only ties"),
                            ("unanimous", "Unanimous only: pages with any difference are left out"),
                        ],
                        max_length=20,
                    ),
                ),
                ("pass_mark", models.PositiveSmallIntegerField(null=True)),
                ("is_second_look", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "reviewers",
                    models.ManyToManyField(related_name="rounds", to=settings.AUTH_USER_MODEL),
                ),
                (
                    "suggesting",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotator.job",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="annotator.round",
            ),
        ),
        migrations.CreateModel(
            name="RoundPage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("in_sample", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("held", "Waiting for the sample"),
                            ("in review", "In review"),
                            ("flagged", "Flagged"),
                            ("differs", "To settle"),
                            ("settled", "Settled"),
                            ("left out", "Left out"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "left_out",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("by lead", "Broken or ineligible"),
                            ("not unanimous", "Not unanimous"),
                            ("unfinished", "Unfinished when the round closed"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "consensus",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotator.consensus",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="in_rounds",
                        to="annotator.page",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pages",
                        to="annotator.round",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="consensus",
            name="round_page",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="settlements",
                to="annotator.roundpage",
            ),
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "round_page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comments",
                        to="annotator.roundpage",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="assignment",
            name="round_page",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="annotator.roundpage",
            ),
        ),
        migrations.CreateModel(
            name="RubricVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("number", models.PositiveIntegerField(default=1)),
                ("wording", models.PositiveIntegerField(default=1)),
                ("rubric", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rubric_versions",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="round",
            name="rubric_version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="rounds",
                to="annotator.rubricversion",
            ),
        ),
        migrations.CreateModel(
            name="DatasetVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("cutoff", models.JSONField()),
                (
                    "unit",
                    models.CharField(
                        choices=[("site", "By site"), ("page", "By page")], max_length=8
                    ),
                ),
                ("content_hash", models.CharField(max_length=64)),
                ("size", models.PositiveIntegerField()),
                ("high", models.PositiveIntegerField()),
                ("low", models.PositiveIntegerField()),
                ("test_size", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="dataset_versions",
                        to="annotator.round",
                    ),
                ),
                (
                    "rubric_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotator.rubricversion",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="dataset_versions",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("setup", models.JSONField()),
                ("expected_seconds", models.FloatField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("trained_at", models.DateTimeField(null=True)),
                ("metrics", models.JSONField(null=True)),
                ("baseline", models.JSONField(null=True)),
                ("merit", models.FloatField(null=True)),
                ("answers_items", models.BooleanField(default=False)),
                ("folds_digest", models.CharField(blank=True, max_length=128)),
                ("folder", models.CharField(blank=True, max_length=255)),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="run",
                        to="annotator.job",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="annotator.datasetversion",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Look",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="look",
                        to="annotator.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("differences", models.JSONField()),
                (
                    "first",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotator.run",
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotator.run",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="batch",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="batches",
                to="annotator.run",
            ),
        ),
        migrations.CreateModel(
            name="RunPrediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("group", models.TextField()),
                ("repeat", models.PositiveSmallIntegerField()),
                ("fold", models.PositiveSmallIntegerField()),
                ("label", models.CharField(max_length=40)),
                ("predicted", models.CharField(max_length=40)),
                ("confidence", models.FloatField()),
                ("probabilities", models.JSONField()),
                ("uncalibrated", models.JSONField()),
                ("items", models.JSONField(default=dict)),
                ("score", models.JSONField(null=True)),
                ("sure", models.BooleanField(default=False)),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotator.page",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="annotator.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RunReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("report", models.JSONField()),
                ("analysis", models.JSONField()),
                ("test", models.JSONField(null=True)),
                ("card", models.TextField()),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="annotator.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Search",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "engine",
                    models.CharField(
                        choices=[("google", "Google"), ("bing", "Bing")], max_length=20
                    ),
                ),
                ("language", models.CharField(max_length=8)),
                ("country", models.CharField(blank=True, max_length=2)),
                ("depth", models.PositiveSmallIntegerField(default=100)),
                (
                    "provider",
                    models.CharField(
                        blank=True,
                        choices=[("serpapi", "SerpApi"), ("dataforseo", "DataForSEO")],
                        max_length=20,
                    ),
                ),
                ("pages_done", models.PositiveIntegerField(default=0)),
                ("paid", models.PositiveIntegerField(default=0)),
                ("end", models.CharField(blank=True, max_length=20)),
                ("cause", models.JSONField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="searches",
                        to="annotator.job",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="searches",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SavedResults",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[("ok", "Read"), ("no results", "No results")], max_length=20
                    ),
                ),
                ("first_rank", models.PositiveIntegerField()),
                ("last_rank", models.PositiveIntegerField()),
                ("added_at", models.DateTimeField(auto_now_add=True)),
                (
                    "search",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="annotator.search",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Hit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rank", models.PositiveIntegerField()),
                ("url", models.TextField()),
                ("title", models.TextField(blank=True)),
                ("found_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hits",
                        to="annotator.page",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hits",
                        to="annotator.savedresults",
                    ),
                ),
                (
                    "search",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hits",
                        to="annotator.search",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="annotator.page",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.TextField(blank=True)),
                ("language", models.CharField(blank=True, max_length=8)),
                ("author", models.TextField(blank=True)),
                ("medical_reviewer", models.TextField(blank=True)),
                ("published", models.CharField(blank=True, max_length=10)),
                ("updated", models.CharField(blank=True, max_length=10)),
                ("original", models.FileField(blank=True, max_length=200, upload_to="")),
                ("content_type", models.TextField(blank=True)),
                ("view", models.FileField(blank=True, max_length=200, upload_to="")),
                ("is_rendered", models.BooleanField(default=False)),
                ("is_uploaded", models.BooleanField(default=False)),
                ("taken_at", models.DateTimeField(auto_now_add=True)),
                ("signals", models.JSONField(null=True)),
                ("signature", models.BinaryField(default=bytes)),
                ("policy_links", models.JSONField(default=list)),
                ("references", models.JSONField(default=list)),
                ("blocks", models.JSONField(default=list)),
                ("text", models.TextField()),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="snapshots",
                        to="annotator.page",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="roundpage",
            name="snapshot",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="annotator.snapshot",
            ),
        ),
        migrations.AddField(
            model_name="page",
            name="snapshot",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="annotator.snapshot",
            ),
        ),
        migrations.CreateModel(
            name="DatasetPage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answers", models.JSONField()),
                ("raw", models.FloatField(null=True)),
                ("normalized", models.FloatField(null=True)),
                (
                    "label",
                    models.CharField(
                        blank=True,
                        choices=[("high", "High quality"), ("low", "Low quality")],
                        max_length=40,
                    ),
                ),
                ("group", models.PositiveIntegerField()),
                (
                    "side",
                    models.CharField(
                        choices=[
                            ("develop", "Training and folds"),
                            ("test", "Test share"),
                            ("left out", "Left out of training"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pages",
                        to="annotator.datasetversion",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="in_datasets",
                        to="annotator.page",
                    ),
                ),
                (
                    "round_page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotator.roundpage",
                    ),
                ),
                (
                    "snapshot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotator.snapshot",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Screening",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("what", models.JSONField()),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("changes", models.JSONField()),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="screenings",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RubricDraft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rubric", models.JSONField()),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rubric_draft",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="round",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="rounds",
                to="annotator.study",
            ),
        ),
        migrations.AddField(
            model_name="reason",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="reasons",
                to="annotator.study",
            ),
        ),
        migrations.CreateModel(
            name="Plan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pairs", models.JSONField()),
                ("common", models.JSONField()),
                ("translator_key", models.TextField(blank=True)),
                (
                    "pinned",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotator.run",
                    ),
                ),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="plan",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="page",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="pages",
                to="annotator.study",
            ),
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("reviewer", "Reviewer"), ("lead", "Lead")], max_length=20
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("first admin", "First Admin"),
                            ("join", "Join"),
                            ("new password", "New Password"),
                        ],
                        max_length=20,
                    ),
                ),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("role", models.CharField(blank=True, max_length=20)),
                ("name", models.CharField(blank=True, max_length=100)),
                ("expires_at", models.DateTimeField()),
                ("used_at", models.DateTimeField(null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Encoder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("base", models.TextField()),
                ("epochs", models.PositiveSmallIntegerField()),
                ("last_document", models.BigIntegerField()),
                ("last_snapshot", models.BigIntegerField()),
                ("pretraining", models.JSONField(null=True)),
                ("folder", models.CharField(blank=True, max_length=255)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="encoder",
                        to="annotator.job",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="encoders",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Crawl",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.TextField()),
                ("site", models.CharField(max_length=255)),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("pages", "Pages for the study"),
                            ("policies", "Policy pages"),
                            ("corpus", "Texts for the corpus"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("ok", "Saved"),
                            ("no_text", "No text found"),
                            ("not_html", "Not a web page"),
                            ("bad_address", "Not a web address"),
                            ("refused_address", "Address not allowed"),
                            ("robots", "Forbidden by robots.txt"),
                            ("not_found", "Not found"),
                            ("blocked", "Blocked by the site"),
                            ("http_error", "Error at the site"),
                            ("unreachable", "No connection"),
                            ("certificate", "Bad certificate"),
                            ("timeout", "Timed out"),
                            ("too_large", "Too large"),
                            ("redirects", "Too many redirects"),
                            ("unreadable", "Unreadable"),
                        ],
                        max_length=20,
                    ),
                ),
                ("cause", models.JSONField(null=True)),
                ("pages", models.PositiveIntegerField(default=0)),
                ("reached_limit", models.BooleanField(default=False)),
                ("policies", models.JSONField(default=list)),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="crawls",
                        to="annotator.job",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="crawls",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CorpusDocument",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("url", models.TextField(blank=True)),
                ("site", models.CharField(blank=True, max_length=255)),
                ("words", models.PositiveIntegerField()),
                ("text", models.TextField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="corpus",
                        to="annotator.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("what", models.JSONField()),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="annotator.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="batch",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="batches",
                to="annotator.study",
            ),
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("verdict", models.JSONField()),
                (
                    "round_page",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suggestion",
                        to="annotator.roundpage",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotator.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Term",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.CharField(max_length=200)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="terms",
                        to="annotator.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="search",
            name="term",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="searches",
                to="annotator.term",
            ),
        ),
        migrations.AddField(
            model_name="page",
            name="term",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="pages",
                to="annotator.term",
            ),
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("used_on", models.DateField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("crawl", "Crawl"),
                            ("train", "Train"),
                            ("gpu", "Gpu"),
                            ("assess", "Assess"),
                        ],
                        max_length=20,
                    ),
                ),
                ("seen_at", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("name", "queue"), name="a_worker_once")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                fields=("assignment", "revision"), name="a_revision_once"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                fields=["round", "reviewer", "state", "is_skipped", "position"], name="queue"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["reviewer", "state"], name="still_to_review"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                fields=("round_page", "reviewer"), name="one_review_each"
            ),
        ),
        migrations.AddConstraint(
            model_name="comparison",
            constraint=models.UniqueConstraint(fields=("first", "second"), name="a_pair_once"),
        ),
        migrations.AddIndex(
            model_name="runprediction",
            index=models.Index(fields=["run", "-confidence"], name="surest_first"),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.UniqueConstraint(fields=("user", "page"), name="seen_once"),
        ),
        migrations.AddIndex(
            model_name="roundpage",
            index=models.Index(fields=["round", "state", "in_sample"], name="round_progress"),
        ),
        migrations.AddConstraint(
            model_name="roundpage",
            constraint=models.UniqueConstraint(fields=("round", "page"), name="once_a_round"),
        ),
        migrations.AddConstraint(
            model_name="datasetpage",
            constraint=models.UniqueConstraint(fields=("version", "page"), name="once_a_version"),
        ),
        migrations.AddConstraint(
            model_name="rubricversion",
            constraint=models.UniqueConstraint(
                fields=("study", "name", "number", "wording"), name="a_rubric_version_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="a_round_once"),
        ),
        migrations.AddConstraint(
            model_name="reason",
            constraint=models.UniqueConstraint(
                condition=models.Q(("code", ""), _negated=True),
                fields=("study", "code"),
                name="a_built_in_reason_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="one_role_a_study"),
        ),
        migrations.AddConstraint(
            model_name="encoder",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="an_encoder_once"),
        ),
        migrations.AddConstraint(
            model_name="datasetversion",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="a_version_once"),
        ),
        migrations.AddIndex(
            model_name="crawl",
            index=models.Index(fields=["study", "site"], name="crawls_of_a_site"),
        ),
        migrations.AddConstraint(
            model_name="corpusdocument",
            constraint=models.UniqueConstraint(fields=("study", "digest"), name="a_text_once"),
        ),
        migrations.AddConstraint(
            model_name="term",
            constraint=models.UniqueConstraint(fields=("study", "text"), name="a_term_once"),
        ),
        migrations.AddConstraint(
            model_name="search",
            constraint=models.UniqueConstraint(
                fields=("term", "engine", "language", "country", "provider"), name="a_search_once"
            ),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(fields=["study", "decision", "id"], name="by_decision"),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(fields=["key"], name="by_address"),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(fields=["final_key"], name="by_final_address"),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(fields=["declared_key"], name="by_declared_address"),
        ),
        migrations.AddConstraint(
            model_name="page",
            constraint=models.UniqueConstraint(
                condition=models.Q(("staged_in", None), models.Q(("key", ""), _negated=True)),
                fields=("study", "key"),
                name="an_address_once",
            ),
        ),
    ]
