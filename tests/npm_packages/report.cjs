const _ = require("lodash");
const Papa = require("papaparse");

const csv = 'region,item,units\r\nnorth,"bolt, long",3\r\nsouth,"6"" nail",4.5\r\nnorth,écrou,\r\nshort';
const { data, errors } = Papa.parse(csv, { header: true, dynamicTyping: true });
console.log(data, errors);
const totals = _(data).groupBy("region").map((rows, region) => ({ region, units: _.sumBy(rows, "units") }));
console.log(Papa.unparse(totals.orderBy("units", "desc").value()));
console.log(_.isEqual(_.cloneDeep({ at: new Date(0), set: new Set([1]) }), { at: new Date(0), set: new Set([1]) }));
console.log(_.merge({ a: [{ b: 1 }] }, { a: [{ c: 2 }] }), _.kebabCase("Crème BrûléeHTML5"), _.template("<%- a %>!")({ a: "<b>" }));
_.debounce(() => console.log(require("lodash/chunk")([1, 2, 3], 2)), 5)();
