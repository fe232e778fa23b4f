// The body of the tab Data, below the sheet.

import { advised, checkList } from "../shared/advice.js";
import { element, paragraph, table } from "../shared/dom.js";

export function renderData({ is_provisional, account, summary, preview, checks, remarks }) {
  const body = [
    paragraph(account, "account"),
    is_provisional && paragraph("This is the table as it stands in the file. It cannot be fitted yet.", "muted"),
    table(summary, "columns"),
    checkList(checks),
    ...remarks.map((remark) => advised(remark, "muted remarks")),
    element("details", {}, element("summary", {}, "The first rows, as they are read"), table(preview, "preview")),
  ];
  return { body };
}
