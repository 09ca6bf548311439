import pytest

from tests.doctor.clinic import Setup, rest

JAVA = "spark.driver.extraJavaOptions -Xss4m"
# Each secret, and a line like it that holds none.
CASES = {
    "spark.executorEnv.AWS_SECRET_ACCESS_KEY hunter2": "spark.executorEnv.AWS_ACCESS_KEY_ID ID",
    "spark.executorEnv.HF_TOKEN hunter2": "spark.executorEnv.TOKENIZERS_PARALLELISM false",
    "spark.executorEnv.DB_PASSWORD hunter2": "spark.executorEnv.GOOGLE_APPLICATION_CREDENTIALS /etc/key.json",
    "spark.yarn.appMasterEnv.AWS_SESSION_TOKEN hunter2": "spark.yarn.appMasterEnv.AWS_SESSION_TOKEN $TOKEN",
    "spark.kubernetes.driverEnv.AWS_SECRET_ACCESS_KEY /hunter2+A": (
        "spark.kubernetes.driver.secretKeyRef.AWS_SECRET_ACCESS_KEY aws:key"
    ),
    "spark.kubernetes.authenticate.oauthToken hunter2": "spark.kubernetes.executor.secrets.aws-secret /Mounted",
    "spark.authenticate.secret hunter2": "spark.authenticate.secret.file /etc/secret",
    f"{JAVA} -Daws.secretAccessKey=hunter2": f"{JAVA} -Daws.accessKeyId=ID",
    f"{JAVA} '-Djavax.net.ssl.keyStorePassword=my hunter2'": f"{JAVA} -Djavax.net.ssl.trustStorePassword=changeit",
}


@pytest.mark.parametrize("secret", CASES)
def test_secret_outside_the_catalogs_is_named_and_not_shown(clinic, secret):
    report = clinic.examine(Setup([*rest(), secret]))

    assert report.kinds == [("clear-secret", "warning", "settings")]
    assert secret.split()[0] in report.says("clear-secret")
    assert "hunter2" not in report.result.out
    assert clinic.examine(Setup([*rest(), CASES[secret]])).problems == []


@pytest.mark.parametrize(
    "line", ["spark.executorEnv.PRIVATE_KEY hunter2", "spark.hadoop.fs.azure.account.key.a hunter2"]
)
def test_fix_for_the_redaction_pattern_hides_any_key(clinic, line):
    fix = clinic.examine(Setup([*rest(), line])).of("redaction", "warning")["fix"]

    mended = clinic.examine(Setup([*rest(), line, f"spark.redaction.regex {fix.rpartition(' ')[2]}"]))

    assert mended.kinds == [("clear-secret", "warning", "settings")]
