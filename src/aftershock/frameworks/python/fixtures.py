"""The fixtures of pytest and its popular plugins, to which a test falls back when the project's own is gone."""

from aftershock.frameworks.rules import Fixtures

RULES = (
    Fixtures(
        "",
        "cache capfd capfdbinary caplog capsys capsysbinary monkeypatch pytestconfig pytester recwarn request subtests "
        "testdir tmp_path tmp_path_factory tmpdir tmpdir_factory anyio_backend",
    ),
    Fixtures("pytest-aiohttp", "aiohttp_client aiohttp_server loop"),
    Fixtures("pytest-asyncio", "event_loop event_loop_policy unused_tcp_port unused_tcp_port_factory"),
    Fixtures(
        "pytest-django",
        "admin_client admin_user async_client async_rf client db django_db_setup django_user_model live_server "
        "mailoutbox rf settings transactional_db",
    ),
    Fixtures("pytest-flask", "client config live_server"),
    Fixtures("pytest-httpx", "httpx_mock non_mocked_hosts"),
    Fixtures("pytest-mock", "mocker class_mocker module_mocker package_mocker session_mocker"),
    Fixtures("pytest-playwright", "base_url browser browser_context_args browser_type_launch_args context page"),
    Fixtures("pytest-xdist", "worker_id testrun_uid"),
    Fixtures("celery", "celery_app celery_config celery_worker"),
    Fixtures("faker", "faker faker_locale faker_seed"),
    Fixtures("requests-mock", "requests_mock"),
    Fixtures("respx", "respx_mock"),
)
