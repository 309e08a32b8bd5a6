"""One participant's whole path in Firefox, driven by Mozilla's Marionette."""

import os
import shutil
import subprocess

import pytest
from conftest import do_without
from helpers import eventually
from pages import answers
from tagged_files import write_pdf, write_picture, write_recording


@pytest.fixture
def firefox(tmp_path):
    from marionette_driver.marionette import Marionette

    names = os.environ.get("FIREFOX", "firefox-esr"), "firefox"
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        do_without("no Firefox on PATH or in $FIREFOX")
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')  # any that is free
    command = path, "--headless", "--marionette", "--no-remote", "--profile", profile
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            port = profile / "MarionetteActivePort"
            assert eventually(lambda: port.exists() and port.read_text())
            driver = Marionette(port=int(port.read_text()))
            driver.start_session()
            driver.timeout.implicit = 60
            yield driver
        finally:
            process.terminate()


def test_from_consent_to_the_code(firefox, serve, tmp_path):
    from marionette_driver.keys import Keys

    def find(path):
        return firefox.find_element("xpath", f"{path}[not(ancestor-or-self::*[@hidden])]")

    def press(label):
        find(f"//button[.='{label}' or @aria-label='{label}'][not(@aria-disabled)]").click()

    def at(count):
        find(f"//*[@id='count'][starts-with(., '{count} of')]")
        find("//button[@class='choose'][not(@aria-disabled)]")

    (folder := tmp_path / "items").mkdir()
    write_picture(folder / "a.jpg")
    write_recording(folder / "b.webm", "libopus", "libvpx")
    write_pdf(folder / "c.pdf", "red", "blue")
    design = "--consent", "May we?", "--practice", 1, "--quota", 2, "--completion-code", "C0DE"
    server = serve("--items", folder, "--documents", "--undo", *design)
    firefox.navigate(server.url)
    press("I agree")
    press("Start")
    at("Practice 1")
    widths = "return ['.image img', 'video', '.sheet'].map((each) => document.querySelector(each))"
    widths += ".map((each) => each.naturalWidth ?? each.videoWidth)"
    assert firefox.execute_script(widths) == [32, 160, 1697]
    press("Choose option 1")
    press("Continue")
    at(1)
    press("Enlarge")
    assert find("//*[@id='view']/img").is_displayed()
    find("//*[@id='view']").send_keys(Keys.ESCAPE)
    find("//body").send_keys(Keys.ARROW_LEFT)
    at(2)
    press("Undo")
    at(1)
    press("Choose option 2")
    at(2)
    firefox.refresh()
    at(2)
    press("Choose option 2")
    assert find("//*[@id='code']").text == "C0DE"
    assert answers(server).chose_left.tolist() == [1, 0, 0]
    assert len(set(answers(server).participants)) == 1
