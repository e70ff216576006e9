"""Pages in headless Chromium, which can resolve no name. A console error or a request fails the test."""

import json
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.select import Select

from harness import wait_until


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    for flag in "headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1366,900":
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(f"{path.as_uri()}#{fragment}")
        wait_until(lambda: "Opening" not in self.text("#page"))

    def check_logs(self):
        assert self.driver.get_log("browser") == []
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        requests = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
        ours = [each for each in requests if each["documentURL"].startswith("file:")]
        assert [each["request"]["url"] for each in ours if each["request"]["url"] != each["documentURL"]] == []

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def each(self, selector, expression="it.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map((it) => {expression})"
        return self.driver.execute_script(script, selector)

    def text(self, selector="main"):
        return "\n".join(self.each(selector))

    def click(self, text):
        """The first link or button with that text."""
        script = "return [...document.querySelectorAll('a, button')].find((it) => it.textContent === arguments[0])"
        self.driver.execute_script(script, text).click()
        self.settle()

    def choose(self, name, text):
        Select(self.find(f"#{name}")).select_by_visible_text(text)

    def press(self, *keys):
        for key in keys:
            ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def drag(self, selector, start, end):
        """Between two shares of its width."""
        chart = self.find(selector)
        width = chart.rect["width"]
        actions = ActionChains(self.driver, duration=0).move_to_element_with_offset(chart, (start - 0.5) * width, 0)
        actions.click_and_hold().move_by_offset((end - start) * width, 0).release().perform()

    def settle(self):
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def setting(self, key):
        return self.driver.execute_script("return new URLSearchParams(location.hash.slice(1)).get(arguments[0])", key)

    def totals(self):
        return dict(self.each(".cards a", "[it.id, +it.dataset.value]"))

    def boxes(self):
        """A flame graph's names, each with the value of its outermost box, or with the old and the new."""
        boxes = self.each(".flame button", "[it.textContent, it.dataset.value]")
        return {name: json.loads(f"[{value}]" if "," in value else value) for name, value in reversed(boxes)}

    def rows(self):
        """Of the first table, by the titles of its columns."""
        script = """const [head, ...rows] = document.querySelector("table").rows;
            return rows.map((row) => Object.fromEntries([...row.cells].map((cell, i) =>
                [head.cells[i].textContent, cell.dataset.value ? +cell.dataset.value : cell.textContent])))"""
        return self.driver.execute_script(script)

    def visit_all(self):
        """Each view's text, by its title."""
        return {title: self.click(title) or self.text() for title in self.each("nav a")}
