import pytest
from filelock import FileLock
from playwright.sync_api import expect

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.tables.uploads import store_upload
from support.login import PlainStreamlit, Provider
from support.server import navigate, open_page

ADA, BOB = "ada@example.org", "bob@partner.example"


@pytest.fixture(scope="module")
def provider():
    with Provider() as running:
        yield running
        running.shutdown()


@pytest.fixture(scope="module")
def team(tmp_path_factory, provider):
    """On loopback, as behind a proxy. The lock keeps it from starting workers, so jobs stay in progress."""
    home = tmp_path_factory.mktemp("team")
    server = PlainStreamlit(home, lambda url: provider.secrets(url, [ADA, "@partner.example"]))
    with FileLock(home / "scheduler.lock"), server:
        yield server


def upload_status(page):
    """Streamlit answers 400, for want of a session, to an upload that the gate lets through."""
    return page.evaluate("""async () => {
        const headers = {"X-Xsrftoken": document.cookie.match(/_streamlit_xsrf=([^;]*)/)[1]};
        return (await fetch("/_stcore/upload_file/session/file", {method: "PUT", headers, body: "a,b"})).status;
    }""")


def sign_in(page, provider, email, **claims):
    provider.claims = {"email": email, **claims}
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("Preparing the data")).to_be_visible()


def open_stored_data(page, own_file):
    navigate(page, "Your data")
    page.get_by_role("radio", name="Stored data").click()
    expect(page.get_by_text(own_file).first).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def test_users_sign_in_see_only_their_own_and_lose_access_when_struck_off(browser, team, provider):
    lab = Lab(team.home)
    store_upload(lab.for_user(ADA), "ada-payroll.csv", b"a,b\n1,2\n")
    store_upload(lab.for_user(BOB), "bob-orders.csv", b"a,b\n5,6\n")
    store_upload(lab, "owner-notes.csv", b"a,b\n3,4\n")
    with open_page(browser, team) as page:
        # The first request that this server gets is a deep link.
        page.goto("/data")
        expect(page.get_by_text("Sign in to Epsilon Lab")).to_be_visible()
        expect(page.get_by_text("Your data")).to_have_count(0)
        assert not lab.jobs()
        assert upload_status(page) == 403

        sign_in(page, provider, ADA, email_verified=True)
        assert upload_status(page) == 400
        assert (len(lab.for_user(ADA).jobs()), lab.for_user(BOB).jobs()) == (1, [])
        open_stored_data(page, "ada-payroll.csv")
        page.get_by_role("button", name="Account").click()
        page.get_by_role("button", name="Sign out").click()

        sign_in(page, provider, BOB)  # Like Microsoft Entra, the trusted issuer says nothing of verifying.
        open_stored_data(page, "bob-orders.csv")
        assert "ada-payroll" not in page.content() and "owner-notes" not in page.content()

        # From here on only the progress bar's fragment runs.
        navigate(page, "Explore")
        expect(page.get_by_text("Preparing the data")).to_be_visible()
        team.secrets.write_text(provider.secrets(team.url, [ADA]))
        expect(page.get_by_text("This account may not enter")).to_be_visible()
        expect(page.get_by_text("Preparing the data")).to_have_count(0)
        assert upload_status(page) == 403
