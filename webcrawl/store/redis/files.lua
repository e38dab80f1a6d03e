-- In a partition: the records of output files, by name and by writer.

local FILES = prefix .. 'files'

-- `file` is false for one that is lost.
local function put_file(name, file)
  local old = read('HGET', FILES, name)
  local old_writer, writer = old and cjson.decode(old)[2], file and cjson.decode(file)[2]
  if old_writer ~= writer then
    if old then write('HDEL', FILES .. ':' .. old_writer, name) end
    if file then write('HSET', FILES .. ':' .. writer, name, '') end
  end
  set_field(FILES, name, file)
end

function op.files(args)
  if args.writer then
    return { '0', hash_values(FILES, read('HKEYS', FILES .. ':' .. args.writer)) }
  end
  local page, files = read('HSCAN', FILES, args.cursor, 'COUNT', AT_ONCE), {}
  for i = 2, #page[2], 2 do files[i / 2] = page[2][i] end
  return { page[1], files }
end
